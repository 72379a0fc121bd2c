package dev.baler.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.event.Rejection;
import dev.baler.settings.FileSettings;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TallyTest {
  private long nanos = Duration.ofDays(3).toNanos();
  private final Tally tally = new Tally(FileSettings.DEFAULT, () -> 0, () -> nanos);

  @Test
  void theRateIsThatOfTheLastMinute() {
    for (int second = 0; second < 200; second++) {
      tally.accepted(50);
      assertThat(rate()).as("at second %d", second).isEqualTo(50);
      pass(Duration.ofSeconds(1));
    }
    pass(Duration.ofSeconds(29));
    assertThat(rate()).isEqualTo(25);

    pass(Duration.ofDays(400));
    assertThat(rate()).isZero();
    tally.accepted(120);
    assertThat(rate()).isEqualTo(2);
  }

  @Test
  void onlyTheLatestRejectsAreKeptAndNoneAtLength() {
    for (int i = 0; i < 25; i++) {
      reject("reject " + i);
    }
    reject("x" + "😀".repeat(100_000));

    StreamState.Events events = tally.state().events();
    assertThat(events.rejected()).containsEntry("invalid_json", 26L);
    assertThat(events.recentRejects())
        .map(StreamState.Reject::message)
        .hasSize(10)
        .startsWith("x" + "😀".repeat(199) + "...", "reject 24")
        .endsWith("reject 16");
  }

  @ParameterizedTest
  @CsvSource({
    "0, UNDER_A_256TH",
    "499, UNDER_HALF",
    "500, UNDER_TARGET",
    "899, UNDER_TARGET",
    "900, ON_TARGET",
    "1099, ON_TARGET",
    "1101, OVER_TARGET",
    "5000000000000, OVER_TARGET"
  })
  void aFileIsOnTargetWithinATenth(long sizeBytes, SizeBand band) {
    assertThat(SizeBand.of(sizeBytes, 1000)).isEqualTo(band);
  }

  private void reject(String message) {
    tally.rejected(new Rejection(Rejection.Reason.INVALID_JSON, message), "http", Instant.EPOCH);
  }

  private void pass(Duration time) {
    nanos += time.toNanos();
  }

  private double rate() {
    return tally.state().events().acceptedPerSecond();
  }
}
