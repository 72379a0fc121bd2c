package dev.baler.kafka;

import dev.baler.pipeline.StreamState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * This instance's dealings with the others in a stream's group: it serves their flushes, and tells
 * them its state. An instance that is alone never touches the board.
 */
final class Peers {
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final long REPORT_NANOS = Duration.ofSeconds(5).toNanos();
  private static final Duration STALE = Duration.ofMinutes(10);

  private final Context context;
  private final TopicFeed feed;
  private final Survey survey;
  private final Board board;
  private final Supplier<StreamState> ownState;
  private final Chore chore;
  private @Nullable StreamState reported;
  private long reportNanos = System.nanoTime();

  Peers(
      Context context, TopicFeed feed, Survey survey, Board board, Supplier<StreamState> ownState) {
    this.context = context;
    this.feed = feed;
    this.survey = survey;
    this.board = board;
    this.ownState = ownState;
    this.chore = context.chore(INTERVAL, Problems.Part.PEERS, this::attend);
  }

  Chore chore() {
    return chore;
  }

  /** Blocks. A failure is only noted, since nothing depends on a report. */
  void reportNow() {
    if (!survey.peers().isEmpty()) {
      context.problems().attempt(Problems.Part.PEERS, this::report);
    }
  }

  /** The state of the whole group. Blocks. */
  StreamState gather() {
    List<StreamState> others = new ArrayList<>();
    Set<String> peers = survey.findPeers();
    peers.forEach(peer -> board.state(peer).ifPresent(others::add));
    List<StreamState.Column> columns =
        peers.isEmpty() ? ownState.get().columns() : context.host().publishedColumns();
    return States.sum(ownState.get(), others, columns, peers.size() + 1);
  }

  private void attend() {
    if (survey.peers().isEmpty() || feed.origin() == null) {
      return;
    }
    if (feed.places().values().stream()
        .anyMatch(p -> p.floor < Math.max(p.nextOffset, p.endOffset))) {
      feed.serve(board.targets());
    }
    reportIfDue();
  }

  private synchronized void reportIfDue() {
    if (System.nanoTime() - reportNanos >= 0) {
      report();
    }
  }

  private synchronized void report() {
    StreamState state = States.report(ownState.get());
    if (reported == null) {
      board.sweep(survey.peers(), Instant.now().minus(STALE));
    }
    if (!state.equals(reported)) {
      board.report(state);
      reported = state;
      reportNanos = System.nanoTime() + REPORT_NANOS;
    }
  }
}
