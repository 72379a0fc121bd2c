package dev.baler.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.schema.Columns;
import java.time.Instant;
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

  private static Round.Floor floor(long offset) {
    return new Round.Floor(SOURCE, "m", offset, 0, null, false);
  }
}
