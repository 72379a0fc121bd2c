package dev.baler.pipeline;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.baler.buffer.DiskBudget;
import dev.baler.ledger.Lake;
import dev.baler.ledger.LedgerException;
import dev.baler.log.LogException;
import dev.baler.settings.Settings;
import dev.baler.settings.SettingsException;
import dev.baler.settings.StreamSettings;
import dev.baler.store.StoreException;
import dev.baler.store.Stores;
import dev.baler.table.Warehouse;
import dev.baler.upkeep.Crew;
import dev.baler.upkeep.Upkeep;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** All the streams of one process. */
public final class Gateway {
  private static final Logger LOG = Logger.getLogger(Gateway.class);

  /** How long a start waits for the store's word on the settings before it goes on without. */
  private static final Duration FIRST_CONTACT = Duration.ofSeconds(5);

  /** The same for the broker's word. One that is down says so sooner. */
  private static final Duration FIRST_BROKER_CONTACT = Duration.ofSeconds(15);

  /**
   * How long a shutdown waits for a swap of merged files to end. The next start would finish it.
   */
  private static final Duration UPKEEP_END = Duration.ofSeconds(5);

  private static final Duration TICK = Duration.ofMillis(100);

  private final Settings settings;
  private final DataDir dataDir;
  private final Broker broker;
  private final Stores stores;
  private final Warehouse warehouse;
  private final Machine machine;
  private final Crew crew;
  private final Map<String, Stream> streams = new ConcurrentSkipListMap<>();
  private final List<Consumer<Stream>> listeners = new ArrayList<>();
  private volatile boolean accepting = true;

  private Gateway(Settings settings, DataDir dataDir, Broker broker) {
    this.settings = settings;
    this.broker = broker;
    this.dataDir = dataDir;
    this.stores = new Stores(settings.store());
    this.warehouse = new Warehouse(settings, stores);
    this.machine = new Machine(settings, dataDir, stores);
    this.crew =
        new Crew(machine.plant().disk(), dataDir.scratch(), machine.plant().ledger().clock());
  }

  /**
   * Takes the data directory, recovers its logs and begins to publish them. A store that is down
   * does not stop this; one that is there and says that something is wrong does.
   *
   * @throws SettingsException if the settings contradict what is published
   * @throws StoreException if the store cannot be used as it is set up
   * @throws StartException if the data directory, a log or a ledger cannot be used
   */
  public static Gateway open(Settings settings) {
    return open(settings, Broker.NONE);
  }

  /** The same, with streams that also read, or write to, the broker's logs. */
  public static Gateway open(Settings settings, Broker broker) {
    Gateway gateway = new Gateway(settings, DataDir.open(settings.dataDir()), broker);
    try {
      gateway.start();
      return gateway;
    } catch (RuntimeException e) {
      gateway.halt();
      if (e instanceof Refusal) {
        throw new SettingsException(String.valueOf(e.getMessage()), e);
      }
      throw e instanceof LogException || e instanceof LedgerException
          ? new StartException("Cannot start: " + e.getMessage() + ".", e)
          : e;
    }
  }

  /**
   * The stream that takes events under this name, made now if that is allowed.
   *
   * @throws Refusal if there is none and may be none
   */
  public Stream stream(String name) {
    check(name);
    Stream stream = streams.get(name);
    return stream != null ? stream : create(name);
  }

  /** Refuses a name that is not configured and may not be made on first use. It makes no stream. */
  public void check(String name) {
    requireValid(name);
    if (!settings.autoCreateStreams() && !settings.streams().containsKey(name)) {
      throw new Refusal(
          Refusal.Kind.UNKNOWN_STREAM,
          "There is no stream '"
              + name
              + "'. Add it under baler.streams, or set baler.auto-create-streams.");
    }
  }

  /**
   * Opens a stream that the broker has a log for, even if streams are not made on first use.
   *
   * @throws Refusal if there may be no such stream
   */
  public void adopt(String name) {
    if (!streams.containsKey(name)) {
      create(name);
    }
  }

  public Broker broker() {
    return broker;
  }

  /** Like {@link #find}, but also finds a stream that another instance has only just made. */
  public CompletableFuture<Optional<Stream>> lookUp(String name) {
    return streams.containsKey(name)
        ? CompletableFuture.completedFuture(find(name))
        : broker.discover().thenApply(done -> find(name));
  }

  public Optional<Stream> find(String name) {
    return Optional.ofNullable(streams.get(name));
  }

  /** In the order of their names. */
  public List<Stream> streams() {
    return List.copyOf(streams.values());
  }

  /** Tells the listener of every stream, now and to come, before it takes events. */
  public synchronized void onStream(Consumer<Stream> listener) {
    listeners.add(listener);
    streams.values().forEach(listener);
  }

  /** Lets time pass. Call it about ten times a second; it never blocks. */
  public void tick() {
    broker.tick();
    streams.values().forEach(Stream::tick);
  }

  public boolean accepting() {
    return accepting;
  }

  /**
   * Stops accepting, publishes what waits, and closes.
   *
   * @return false if some of it is still in the log after {@code timeout}
   */
  public boolean shutdown(Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    synchronized (this) {
      accepting = false;
    }
    crew.dismiss();
    CompletableFuture<Void> drained =
        CompletableFuture.allOf(
            streams().stream().map(Stream::drain).toArray(CompletableFuture<?>[]::new));
    while (!drained.isDone() && System.nanoTime() < deadline) {
      tick();
      await(drained, Math.min(deadline, System.nanoTime() + TICK.toNanos()));
    }
    await(
        CompletableFuture.allOf(
            streams().stream().map(Stream::leave).toArray(CompletableFuture<?>[]::new)),
        deadline);
    crew.awaitEnd(Duration.ofNanos(Math.min(deadline - System.nanoTime(), UPKEEP_END.toNanos())));
    halt();
    return streams.values().stream().noneMatch(Stream::hasBacklog);
  }

  /** How full the waiting events' part of the memory budget is. */
  public double memoryUsedRatio() {
    return machine.plant().memory().usedRatio();
  }

  public DiskBudget disk() {
    return machine.plant().disk();
  }

  /** A folder for files that need not outlive the process. */
  public Path scratchDir() {
    return dataDir.scratch();
  }

  /** The part of the memory budget that is for the bodies of requests. */
  public long intakeMemoryBytes() {
    return machine.intakeMemoryBytes();
  }

  private static boolean needsSomebody(Throwable failure) {
    return failure instanceof SettingsException
        || failure instanceof StartException
        || failure instanceof LedgerException
        || (failure instanceof StoreException e && e.fault() == StoreException.Fault.MISCONFIGURED);
  }

  private void start() {
    settings.streams().keySet().forEach(name -> streams.put(name, build(name)));
    for (String name : dataDir.streams()) {
      Stream stream = streams.computeIfAbsent(name, this::build);
      // A log that was left behind is always drained, even if its stream is no longer wanted.
      if (!stream.hasBacklog()
          && !settings.autoCreateStreams()
          && !settings.streams().containsKey(name)) {
        streams.remove(name);
      }
    }
    long deadline = System.nanoTime() + FIRST_CONTACT.toNanos();
    Plant plant = machine.plant();
    requireSound(CompletableFuture.runAsync(plant.ledger().proveStore(), plant.io()), deadline)
        .ifPresent(failure -> LOG.warnf("Events will wait in the log: %s", failure.getMessage()));
    long brokerDeadline = System.nanoTime() + FIRST_BROKER_CONTACT.toNanos();
    // First, so that a start which the broker refuses has published nothing.
    List<CompletableFuture<Void>> links = streams.values().stream().map(Stream::connect).toList();
    links.forEach(contact -> requireSound(contact, brokerDeadline));
    long waitedNanos = System.nanoTime() - (brokerDeadline - FIRST_BROKER_CONTACT.toNanos());
    List<CompletableFuture<Void>> contacts = streams.values().stream().map(Stream::start).toList();
    contacts.forEach(contact -> requireSound(contact, deadline + waitedNanos));
  }

  private synchronized Stream create(String name) {
    Stream stream = streams.get(name);
    if (stream != null) {
      return stream;
    }
    if (!accepting) {
      throw Refusal.shuttingDown();
    }
    requireValid(name);
    requireRoomFor(name);
    Stream created = build(name);
    listeners.forEach(listener -> listener.accept(created));
    var unused = CompletableFuture.allOf(created.connect(), created.start());
    streams.put(name, created);
    return created;
  }

  private Stream build(String name) {
    Lake lake = Lake.open(stores, settings, name);
    Blueprint blueprint = Blueprint.of(name, settings, lake, warehouse);
    return new Stream(
        blueprint,
        machine.plant(),
        lake,
        dataDir.logOf(name),
        broker,
        Upkeep.of(name, settings, stores, warehouse, crew));
  }

  private static void requireValid(String name) {
    if (!StreamSettings.NAME.matcher(name).matches()) {
      throw new Refusal(
          Refusal.Kind.BAD_STREAM_NAME,
          "A stream's name is up to 200 letters, digits, '_', '.' and '-', and starts with a letter"
              + " or a digit.");
    }
  }

  private void requireRoomFor(String name) {
    if (streams.size() - settings.streams().size() >= settings.limits().streams()) {
      throw new Refusal(
          Refusal.Kind.TOO_MANY_STREAMS,
          "No more streams are made automatically. Add '"
              + name
              + "' under baler.streams, or raise baler.limits.streams.");
    }
    if (settings.overlapOf(name).isPresent()) {
      throw new Refusal(
          Refusal.Kind.BAD_STREAM_NAME,
          "The folder of a stream '" + name + "' is in use for something else. Use another name.");
    }
  }

  /** Returns a failure that time may mend, and throws any other. */
  private static Optional<Throwable> requireSound(
      CompletableFuture<Void> contact, long deadlineNanos) {
    Optional<Throwable> failure = await(contact, deadlineNanos);
    if (failure.orElse(null) instanceof RuntimeException e && needsSomebody(e)) {
      throw e;
    }
    return failure;
  }

  /** Waits until the deadline at most, and returns the failure if there was one. */
  private static Optional<Throwable> await(CompletableFuture<Void> future, long deadlineNanos) {
    try {
      Uninterruptibles.getUninterruptibly(
          future, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
      return Optional.empty();
    } catch (TimeoutException e) {
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.ofNullable(e.getCause());
    }
  }

  private void halt() {
    streams.values().forEach(stream -> stream.pipeline().stop());
    broker.close();
    machine.close();
    warehouse.close();
    stores.close();
    dataDir.close();
  }
}
