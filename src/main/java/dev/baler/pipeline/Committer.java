package dev.baler.pipeline;

import dev.baler.ledger.Head;
import dev.baler.ledger.Ledger;
import dev.baler.ledger.Round;
import dev.baler.log.Feed;
import dev.baler.pipeline.Trouble.Step;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Talks to the ledger, one round at a time. Each round carries all that became ready during the
 * last, so the slower the store, the fewer the swaps.
 */
final class Committer {
  private static final Logger LOG = Logger.getLogger(Committer.class);

  /** How often a writer that has nothing to say looks for a changed tip. */
  private static final long LOOK_NANOS = Duration.ofSeconds(30).toNanos();

  /** How often floors are raised when no file and no flush asks for it. */
  private static final long IDLE_FLOOR_NANOS = Duration.ofSeconds(2).toNanos();

  /** GCS takes about one write a second to one object. */
  private static final long PACE_NANOS = Duration.ofSeconds(1).toNanos();

  private final Workshop shop;
  private final Ledger ledger;
  private final Feed feed;
  private final SeenKeys seenKeys;
  private final Proposals proposals;
  private final Consumer<Head> onHead;
  private final CompletableFuture<Void> firstContact = new CompletableFuture<>();

  /** By source, how far the feed has been trimmed. Only the running round touches it. */
  private final Map<String, Long> trimmed = new HashMap<>();

  private @Nullable Head head;

  /** The round that is running, or that failed and must run again before any other. */
  private @Nullable Round round;

  private boolean running;
  private boolean unsettled;
  private long lastRoundNanos;
  private long floorsAtNanos = Long.MAX_VALUE;

  Committer(Workshop shop, Ledger ledger, Feed feed, SeenKeys seenKeys, Consumer<Head> onHead) {
    this.shop = shop;
    this.ledger = ledger;
    this.feed = feed;
    this.seenKeys = seenKeys;
    this.proposals = new Proposals(shop, seenKeys);
    this.onHead = onHead;
  }

  /** Completes, or fails, with the first round. */
  CompletableFuture<Void> firstContact() {
    return firstContact;
  }

  /** Notes that a floor may be able to rise without a file. */
  void readOn() {
    floorsAtNanos = Math.min(floorsAtNanos, shop.plant().nanos().getAsLong() + IDLE_FLOOR_NANOS);
  }

  /** Has the next round, or one started for the purpose, raise what floors it can. */
  void raiseFloors() {
    floorsAtNanos = 0;
  }

  /** Notes that a source is for another process to read, from its floor on. */
  void revoked(String source) {
    Head.Source known = head == null ? null : head.sources().get(source);
    if (known != null) {
      seenKeys.forget(source, known.floor());
    }
  }

  boolean isIdle() {
    return round == null && !unsettled && floorsAtNanos > 0;
  }

  /** Whether the last round was so recent that the next had better gather more files first. */
  boolean hasJustRun() {
    return shop.plant().nanos().getAsLong() < lastRoundNanos + PACE_NANOS;
  }

  void advance() {
    if (running || !shop.trouble().mayTry(Step.COMMITTING)) {
      return;
    }
    if (round == null) {
      round = propose();
    }
    Round next = round;
    if (next != null) {
      running = true;
      shop.loop().offload(shop.plant().io(), () -> run(next), this::apply, this::fail);
    }
  }

  private @Nullable Round propose() {
    long now = shop.plant().nanos().getAsLong();
    boolean opens = shop.claims().hasUnclaimed() && shop.trouble().mayTry(Step.READING);
    boolean looks = head == null || now >= lastRoundNanos + LOOK_NANOS;
    boolean needed = opens || looks || unsettled || !shop.bales().staged().isEmpty();
    if (!needed && now < floorsAtNanos) {
      return null;
    }
    floorsAtNanos = Long.MAX_VALUE;
    Round.Commit commit = proposals.commit();
    List<Round.Floor> floors = head == null ? List.of() : proposals.floors(head);
    if (!needed && floors.isEmpty()) {
      return null;
    }
    List<Round.Opening> opening = opens ? shop.claims().unclaimed(feed) : List.of();
    return new Round(opening, commit, floors, shop.claims().assigned());
  }

  /** Runs off the loop. The log is trimmed only to floors that the ledger has recorded. */
  private Round.Result run(Round next) {
    Round.Result result = ledger.run(next);
    Map<String, Long> floors = new HashMap<>();
    result.head().sources().forEach((name, source) -> floors.put(name, source.floor()));
    floors.keySet().retainAll(next.reading());
    for (Round.Floor floor : next.floors()) {
      if (result.retired().contains(floor.source())) {
        floors.put(floor.source(), floor.offset());
      }
    }
    trimmed.keySet().retainAll(floors.keySet());
    floors.forEach(this::trim);
    return result;
  }

  /** A failure must not cost the round its result. The next round tries again. */
  private void trim(String source, Long floor) {
    try {
      if (!floor.equals(trimmed.get(source))) {
        feed.trim(source, floor);
        trimmed.put(source, floor);
      }
    } catch (RuntimeException e) {
      LOG.warnf("Stream '%s' could not trim its log: %s", shop.blueprint().name(), e.getMessage());
    }
  }

  private void apply(Round.Result result) {
    Round done = round;
    round = null;
    running = false;
    head = result.head();
    unsettled = result.unsettled();
    lastRoundNanos = shop.plant().nanos().getAsLong();
    shop.trouble().succeeded(Step.COMMITTING);

    if (done != null && done.commit() != null) {
      endCommit(done.commit().manifest().id(), result);
    }
    result.retired().forEach(shop.claims()::retire);
    shop.startOver(
        shop.claims().all().stream()
            .filter(claim -> !result.head().hasTip(claim.source, claim.tip))
            .map(claim -> claim.id)
            .toList());
    result.savedKeys().forEach((source, all) -> all.forEach(keys -> seenKeys.load(source, keys)));
    seenKeys.expire(result.head());
    result
        .opened()
        .forEach(
            (source, published) -> {
              Claim claim = shop.claims().open(source, result.head(), published);
              if (claim != null) {
                feed.seek(claim.cursor());
              }
            });
    onHead.accept(result.head());
    firstContact.complete(null);
  }

  private void endCommit(String manifestId, Round.Result result) {
    List<Bales.Staged> files = shop.bales().endCommit();
    for (int i = 0; i < files.size(); i++) {
      Bale bale = files.get(i).bale();
      shop.claims().findAll(bale.claimIds()).forEach(claim -> claim.tip = manifestId);
      if (!result.committed()) {
        shop.discard(files.get(i));
      } else if (!result.dropped().contains(i)) {
        shop.tally().published(bale, shop.plant().ledger().clock().instant());
      }
    }
    if (!result.committed()) {
      shop.startOver(
          files.stream().flatMap(file -> file.bale().claimIds().stream()).distinct().toList());
    }
    raiseFloors();
  }

  private void fail(Throwable failure) {
    running = false;
    shop.tally().commitFailed();
    shop.trouble().failed(Step.COMMITTING, failure);
    firstContact.completeExceptionally(failure);
  }
}
