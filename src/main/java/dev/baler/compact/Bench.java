package dev.baler.compact;

import java.nio.file.Path;
import java.util.concurrent.CancellationException;

/** What the parts of a run share. */
record Bench(Limits limits, Workers workers, Scratch scratch, Spool spool, Progress progress)
    implements AutoCloseable {

  /** {@code local} says that no file is in a bucket. */
  static Bench open(Path tempDir, Limits limits, boolean local, Progress progress) {
    Scratch scratch = Scratch.in(tempDir);
    try {
      return new Bench(
          limits,
          new Workers(limits, local),
          scratch,
          new Spool(scratch, limits.spoolBytes()),
          progress);
    } catch (RuntimeException e) {
      scratch.close();
      throw e;
    }
  }

  /** Notes progress. These are the steps at which a run can be stopped. */
  void advance(long amount) {
    if (limits.stopped().getAsBoolean()) {
      throw new CancellationException("the compaction was stopped");
    }
    progress.advance(amount);
  }

  @Override
  public void close() {
    try (scratch;
        spool) {
      workers.close();
    }
  }
}
