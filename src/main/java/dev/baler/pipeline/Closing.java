package dev.baler.pipeline;

import dev.baler.buffer.Accumulator;
import dev.baler.buffer.Accumulators;
import dev.baler.settings.FileSettings;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Decides which accumulators are due to become files, and why. */
final class Closing {
  private final Accumulators accumulators;
  private final Sizing sizing;
  private final long maxRecords;
  private final long maxAgeNanos;
  private final int openPartitions;
  private final LongSupplier nanos;

  /** For each trigger that has fired, the rows read at or before this time must go. */
  private final Map<Trigger, Long> cuts = new EnumMap<>(Trigger.class);

  private final Set<Accumulator> evicted = new HashSet<>();
  private final Set<Accumulator> due = new LinkedHashSet<>();
  private long lastReadNanos;

  Closing(Blueprint blueprint, Accumulators accumulators, Sizing sizing, LongSupplier nanos) {
    FileSettings files = blueprint.settings().files();
    this.accumulators = accumulators;
    this.sizing = sizing;
    this.maxRecords = files.maxRecords();
    this.maxAgeNanos = TimeUnit.NANOSECONDS.convert(files.maxAge());
    this.openPartitions = blueprint.limits().openPartitions();
    this.nanos = nanos;
  }

  /** The time to give rows that are read now: later than any before, so a cut is exact. */
  long stamp() {
    lastReadNanos = Math.max(nanos.getAsLong(), lastReadNanos + 1);
    return lastReadNanos;
  }

  /** Makes every row that has been read so far due. */
  void cut(Trigger trigger) {
    cuts.put(trigger, lastReadNanos);
    reviewAll();
  }

  void reviewAll() {
    evicted.removeIf(accumulator -> accumulator.rowCount() == 0);
    accumulators.all().forEach(this::review);
  }

  /** Looks again at an accumulator that has changed. */
  void review(Accumulator accumulator) {
    if (isDue(accumulator)) {
      due.add(accumulator);
    }
  }

  /** Makes the oldest accumulators due while there are too many. */
  void limitPartitions() {
    int excess = accumulators.all().size() - openPartitions;
    if (excess > 0) {
      accumulators.all().stream().limit(excess).filter(evicted::add).forEach(this::review);
    }
  }

  /** The accumulator to encode next, which stays so until it is no longer due. */
  @Nullable Accumulator next() {
    for (var waiting = due.iterator(); waiting.hasNext(); waiting.remove()) {
      Accumulator accumulator = waiting.next();
      if (isDue(accumulator)) {
        return accumulator;
      }
    }
    return null;
  }

  /** Why the accumulator's rows cannot wait until they fill a file, or null if they can. */
  @Nullable Trigger urgency(Accumulator accumulator) {
    long oldest = accumulator.oldestReadNanos();
    if (nanos.getAsLong() - oldest >= maxAgeNanos) {
      return Trigger.AGE;
    }
    for (Map.Entry<Trigger, Long> cut : cuts.entrySet()) {
      if (oldest <= cut.getValue()) {
        return cut.getKey();
      }
    }
    return evicted.contains(accumulator) ? Trigger.PARTITIONS : null;
  }

  /** Whether rows of this number and size are likely to fill one of the accumulator's files. */
  boolean fills(Accumulator accumulator, long rowCount, long rowBytes) {
    return rowCount >= maxRecords || rowBytes >= sizing.thresholdBytes(accumulator);
  }

  /** Notes that a file has been made of the accumulator. */
  void relieved(Accumulator accumulator) {
    evicted.remove(accumulator);
  }

  private boolean isDue(Accumulator accumulator) {
    return accumulator.rowCount() > 0
        && !accumulator.isBeingEncoded()
        && (fills(accumulator, accumulator.rowCount(), accumulator.rowBytes())
            || urgency(accumulator) != null);
  }
}
