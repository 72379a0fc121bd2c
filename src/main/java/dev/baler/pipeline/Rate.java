package dev.baler.pipeline;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** How often something has happened in the last minute. Not safe between threads. */
final class Rate {
  private static final int WINDOW_SECONDS = 60;

  private final LongSupplier nanos;
  private final long startNanos;
  private final long[] countBySecond = new long[WINDOW_SECONDS];
  private long second;

  Rate(LongSupplier nanos) {
    this.nanos = nanos;
    this.startNanos = nanos.getAsLong();
  }

  void add(long count) {
    advance();
    countBySecond[slot(second)] += count;
  }

  /** In its first minute, over the seconds that have begun. */
  double perSecond() {
    advance();
    return (double) Arrays.stream(countBySecond).sum() / Math.min(WINDOW_SECONDS, second + 1);
  }

  private void advance() {
    long now = TimeUnit.NANOSECONDS.toSeconds(nanos.getAsLong() - startNanos);
    second = Math.max(second, now - WINDOW_SECONDS);
    while (second < now) {
      countBySecond[slot(++second)] = 0;
    }
  }

  private static int slot(long second) {
    return (int) (second % WINDOW_SECONDS);
  }
}
