package dev.baler.pipeline;

import com.google.common.collect.Iterators;
import dev.baler.buffer.DiskBudget;
import dev.baler.ledger.Lake;
import dev.baler.log.Batch;
import dev.baler.log.Entry;
import dev.baler.log.LocalLog;
import dev.baler.settings.StreamSettings;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** One stream: a log that takes its events, and a pipeline that publishes them. */
public final class Stream {
  private static final Logger LOG = Logger.getLogger(Stream.class);

  private final Blueprint blueprint;
  private final DiskBudget budget;
  private final DiskBudget.Account disk;
  private final LocalLog log;
  private final Pipeline pipeline;
  private volatile boolean closing;
  private volatile boolean logFailing;

  Stream(Blueprint blueprint, Plant plant, Lake lake, Path logDir) {
    this.blueprint = blueprint;
    this.budget = plant.disk();
    this.disk = budget.account();
    this.log = new LocalLog(logDir, budget, disk, plant.io());
    this.pipeline = new Pipeline(blueprint, plant, lake, log.feed(), disk);
  }

  public String name() {
    return blueprint.name();
  }

  public StreamSettings settings() {
    return blueprint.settings();
  }

  /**
   * Completes once the batch is durable. Fails with a {@link Refusal}, having stored none of it.
   */
  public CompletableFuture<Void> append(Batch batch) {
    if (closing) {
      return CompletableFuture.failedFuture(Refusal.shuttingDown());
    }
    if (batch.sizeBytes() == 0) {
      return CompletableFuture.completedFuture(null);
    }
    if (batch.sizeBytes() > budget.intakeLimitBytes()) {
      return refused(
          Refusal.Kind.TOO_LARGE,
          "The request is larger than the disk budget can hold. Send smaller batches, or raise"
              + " baler.disk-budget.");
    }
    if (!disk.tryTake(DiskBudget.Use.INTAKE, batch.sizeBytes())) {
      return refused(
          Refusal.Kind.BUDGET_FULL,
          "The disk budget is full of events that wait to be published. Try again shortly.");
    }
    CountedBatch counted = new CountedBatch(batch);
    CompletableFuture<Void> done = new CompletableFuture<>();
    var unused =
        log.append(counted)
            .whenComplete(
                (nothing, failure) -> {
                  if (failure == null) {
                    logFailing = false;
                    pipeline.tally().accepted(counted.unkeyedEvents);
                    done.complete(null);
                  } else {
                    done.completeExceptionally(unwritable(failure));
                  }
                });
    return done;
  }

  /** Completes once all that was acknowledged before this call is readable. */
  public CompletableFuture<Void> flush() {
    return pipeline.flush(log.feed().ends(), Trigger.FLUSH);
  }

  public StreamState state() {
    return pipeline.tally().state();
  }

  /** Tells the listener of each table file as it is published, before any flush is answered. */
  public void onFile(Consumer<StreamState.File> listener) {
    pipeline.tally().onFile(listener);
  }

  Pipeline pipeline() {
    return pipeline;
  }

  boolean hasBacklog() {
    return !log.isEmpty();
  }

  /** Stops taking events, and completes once the log is published and empty. */
  CompletableFuture<Void> drain() {
    closing = true;
    return log.close()
        .handle((nothing, failure) -> log.feed().ends())
        .thenCompose(ends -> pipeline.flush(ends, Trigger.SHUTDOWN));
  }

  private Refusal unwritable(Throwable failure) {
    if (closing) {
      return Refusal.shuttingDown();
    }
    if (!logFailing) {
      logFailing = true;
      LOG.warnf("Stream '%s' is refusing events: %s", name(), failure.getMessage());
    }
    return new Refusal(
        Refusal.Kind.LOG_UNWRITABLE,
        "The log cannot be written, so nothing was stored. Try again shortly.");
  }

  private static CompletableFuture<Void> refused(Refusal.Kind kind, String message) {
    return CompletableFuture.failedFuture(new Refusal(kind, message));
  }

  /**
   * Counts a batch's events as the log writes it. An entry with a key may be a repeat, so it is
   * only counted when the pipeline has judged that.
   */
  private static final class CountedBatch implements Batch {
    private final Batch batch;
    private long unkeyedEvents;

    CountedBatch(Batch batch) {
      this.batch = batch;
    }

    @Override
    public long sizeBytes() {
      return batch.sizeBytes();
    }

    @Override
    public Iterator<Entry> iterator() {
      return Iterators.transform(batch.iterator(), this::count);
    }

    private Entry count(Entry entry) {
      unkeyedEvents += entry.key() == null ? entry.eventCount() : 0;
      return entry;
    }
  }
}
