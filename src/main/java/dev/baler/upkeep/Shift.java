package dev.baler.upkeep;

import dev.baler.buffer.DiskBudget;
import dev.baler.compact.Limits;
import dev.baler.compact.Options.Sizing;
import dev.baler.compact.Packing;
import dev.baler.settings.CompactionSettings;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;

/**
 * One run of one task: its time, its share of the machine, and the word on when to stop. A task
 * that is told to stop ends with a {@link CancellationException}.
 */
final class Shift implements AutoCloseable {
  /** Shares of the disk budget. Intake closes files early from 0.65, and refuses from 0.7. */
  private static final double LARGEST_FILE = 0.2;

  private static final double TAKE_UP_TO = 0.5;
  private static final double GIVE_BACK_AT = 0.6;

  /** A merged file may be this much larger than was meant. */
  private static final double OVERSHOOT = 1.1;

  private static final int CORES_PER_THREAD = 4;
  private static final int SPOOL_DIVISOR = 4;
  private static final int REQUESTS = 8;
  private static final int HEAP_DIVISOR = 8;

  private final Crew crew;
  private final Logbook logbook;
  private final BooleanSupplier wanted;
  private final DiskBudget.Account account;
  private final Instant started;
  private volatile long takenBytes;
  private long spoolBytes;
  private volatile boolean crowdedOut;

  Shift(Crew crew, Logbook logbook, BooleanSupplier wanted) {
    this.crew = crew;
    this.logbook = logbook;
    this.wanted = wanted;
    this.account = crew.disk().account();
    this.started = crew.clock().instant();
  }

  /** Ages are counted back from here, which is before the task has read anything. */
  Instant started() {
    return started;
  }

  Instant now() {
    return crew.clock().instant();
  }

  Logbook logbook() {
    return logbook;
  }

  Path scratchDir() {
    return crew.scratchDir();
  }

  Limits limits() {
    Runtime runtime = Runtime.getRuntime();
    return new Limits(
        Math.max(1, runtime.availableProcessors() / CORES_PER_THREAD),
        REQUESTS,
        runtime.maxMemory() / HEAP_DIVISOR,
        spoolBytes,
        this::mustStop);
  }

  /** A partition is idle after two intervals: one may pass between the files of a busy one. */
  Packing packing(CompactionSettings settings) {
    long targetBytes =
        Math.min(settings.targetBytes(), (long) (crew.disk().limitBytes() * LARGEST_FILE));
    return new Packing(
        new Sizing(targetBytes, settings.smallBytes()),
        settings.maxGroupBytes(),
        settings.interval().multipliedBy(2));
  }

  /** Holds the disk budget for one merged file of this size at a time, in place of any before. */
  void takeDisk(long fileBytes) {
    close();
    spoolBytes = fileBytes / SPOOL_DIVISOR;
    long bytes = (long) (OVERSHOOT * fileBytes) + spoolBytes;
    if (crew.disk().usedRatio() + (double) bytes / crew.disk().limitBytes() > TAKE_UP_TO) {
      crowdedOut = true;
      throw new CancellationException();
    }
    account.take(bytes);
    takenBytes = bytes;
  }

  /** Throws if the task has to stop. Call it often, wherever that is safe. */
  void checkpoint() {
    if (mustStop()) {
      throw new CancellationException();
    }
  }

  /** Whether it had to stop because waiting events need the disk. */
  boolean isCrowdedOut() {
    return crowdedOut;
  }

  @Override
  public void close() {
    account.give(takenBytes);
    takenBytes = 0;
  }

  private boolean mustStop() {
    if (takenBytes > 0 && (crew.disk().usedRatio() > GIVE_BACK_AT || account.shouldFree())) {
      crowdedOut = true;
    }
    return crowdedOut || crew.isDismissed() || !wanted.getAsBoolean();
  }
}
