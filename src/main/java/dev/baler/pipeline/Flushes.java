package dev.baler.pipeline;

import dev.baler.ledger.Head;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The flushes under way. Each waits until its sources have been read up to its targets, then cuts
 * once, so that it makes one file a folder, and is answered when the floors have reached them.
 */
final class Flushes {
  /** How long a flush waits for a stream that does nothing but fail. */
  private static final long PATIENCE_NANOS = Duration.ofSeconds(20).toNanos();

  /**
   * One flush.
   *
   * @param cutUnder the claims at its last cut; after starting over, it must cut again
   */
  private record Flush(
      Map<String, Long> targets,
      Trigger trigger,
      long sinceNanos,
      Set<Integer> cutUnder,
      CompletableFuture<Void> done) {}

  private final Workshop shop;
  private final Closing closing;
  private final Committer committer;
  private final List<Flush> flushes = new ArrayList<>();

  Flushes(Workshop shop, Closing closing, Committer committer) {
    this.shop = shop;
    this.closing = closing;
    this.committer = committer;
  }

  void add(Map<String, Long> targets, Trigger trigger, CompletableFuture<Void> done) {
    flushes.add(
        new Flush(targets, trigger, shop.plant().nanos().getAsLong(), new HashSet<>(), done));
  }

  /** Cuts for those that have been read far enough. */
  void advance() {
    for (Flush flush : flushes) {
      List<Claim> claims =
          shop.claims().all().stream()
              .filter(claim -> flush.targets().containsKey(claim.source))
              .toList();
      boolean read =
          !shop.claims().hasUnclaimed() && claims.stream().allMatch(claim -> hasRead(claim, flush));
      if (read && flush.cutUnder().addAll(claims.stream().map(claim -> claim.id).toList())) {
        closing.cut(flush.trigger());
        committer.raiseFloors();
      }
    }
  }

  /** Answers those that are done, or hopeless. */
  void answer(@Nullable Head head) {
    long giveUpNanos = shop.plant().nanos().getAsLong() - PATIENCE_NANOS;
    for (Flush flush : flushes) {
      StreamState.Failure failure = shop.trouble().last();
      if (flush.targets().keySet().stream().allMatch(source -> isDone(source, flush, head))) {
        flush.done().complete(null);
      } else if (failure != null
          && flush.trigger() == Trigger.FLUSH
          && flush.sinceNanos() <= giveUpNanos
          && shop.trouble().hasLastedSince(giveUpNanos)) {
        String message = "The events are safe, but cannot be published yet: " + failure.message();
        flush.done().completeExceptionally(new Refusal(Refusal.Kind.STALLED, message));
      }
    }
    flushes.removeIf(flush -> flush.done().isDone());
  }

  private static boolean hasRead(Claim claim, Flush flush) {
    return claim.nextOffset >= flush.targets().getOrDefault(claim.source, 0L);
  }

  /** A shutdown also waits for local sources to leave the head, since nobody will come back. */
  private boolean isDone(String name, Flush flush, @Nullable Head head) {
    if (shop.claims().isRetired(name) || shop.claims().isElsewhere(name)) {
      return true;
    }
    Head.Source source = head == null ? null : head.sources().get(name);
    return source != null
        && source.floor() >= flush.targets().getOrDefault(name, 0L)
        && !(source.local() && flush.trigger() == Trigger.SHUTDOWN);
  }
}
