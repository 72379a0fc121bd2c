package dev.baler.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.schema.Columns;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The rules that a careful writer never runs into, and so the simulation cannot show. */
class DraftTest {
  private static final String SOURCE = "local-1";

  private final Draft draft = new Draft(Head.empty("h"), Instant.EPOCH, "before");

  @BeforeEach
  void commitOffsetsThreeToNine() {
    draft.adopt(SOURCE, 0, true, new TreeMap<>());
    assertThat(draft.commit(new Round.Commit(Samples.manifest(), Columns.EMPTY), "dt")).isTrue();
  }

  @Test
  void aFloorStopsAtAPendingManifest() {
    assertThat(draft.raise(floor(4))).isFalse();
    assertThat(draft.raise(floor(3))).isTrue();

    draft.settle("m", Set.of());

    assertThat(draft.raise(floor(10))).isTrue();
    assertThat(draft.head().manifests()).isEmpty();
  }

  @Test
  void aFloorsTimeIsNeverAheadOfTheWritersClock() {
    Draft later = new Draft(draft.head(), Instant.ofEpochSecond(5), "later");

    later.raise(new Round.Floor(SOURCE, "m", 3, Long.MAX_VALUE, null, false));

    assertThat(later.head().keyHorizonMicros(SOURCE)).isEqualTo(5_000_000);
  }

  @Test
  void aFloorNeverFalls() {
    draft.raise(floor(3));
    draft.raise(floor(1));

    assertThat(draft.head().sources().get(SOURCE).floor()).isEqualTo(3);
  }

  @Test
  void aSourceIsNotRetiredWhileAManifestIsPending() {
    assertThat(draft.canRetire(SOURCE)).isFalse();

    draft.settle("m", Set.of());

    assertThat(draft.canRetire(SOURCE)).isTrue();
  }

  @Test
  void aNewSplittingBeginsAboveAllThatIsPublishedAndChangesTheTip() {
    Draft first = new Draft(Head.empty("h"), Instant.EPOCH, "before");
    first.adopt(SOURCE, 0, false, new TreeMap<>());
    first.split(SOURCE, "old", () -> 0);
    first.commit(new Round.Commit(Samples.manifest(), Columns.EMPTY), "dt");

    Draft same = new Draft(first.head(), Instant.EPOCH, "same");
    same.split(SOURCE, "old", () -> 0);
    assertThat(same.head()).isEqualTo(first.head());

    Draft changed = new Draft(first.head(), Instant.EPOCH, "changed");
    changed.split(SOURCE, "unused", () -> 0);
    changed.split(SOURCE, "new", () -> 0);
    assertThat(changed.head().sources().get(SOURCE).splittings())
        .isEqualTo(Map.of(0L, "old", 10L, "new"));
    assertThat(changed.head().hasTip(SOURCE, "changed")).isTrue();

    changed.split(SOURCE, "newer", () -> 15);
    assertThat(changed.head().sources().get(SOURCE).splittings().lastKey()).isEqualTo(15);
  }

  @Test
  void theFirstValueOfANoteStaysThroughEverySwap() {
    Head noted =
        Head.empty("h")
            .withNotes(Map.of("a", "first"))
            .withNotes(Map.of("a", "second", "b", "new"));
    Draft next = new Draft(noted, Instant.EPOCH, "next");
    next.adopt(SOURCE, 0, true, new TreeMap<>());

    assertThat(next.head().notes()).isEqualTo(Map.of("a", "first", "b", "new"));
  }

  private static Round.Floor floor(long offset) {
    return new Round.Floor(SOURCE, "m", offset, 0, null, false);
  }
}
