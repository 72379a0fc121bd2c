package dev.baler.compact;

import dev.baler.compact.Plan.Folder;
import dev.baler.compact.Survey.Purpose;
import dev.baler.settings.Location;
import dev.baler.settings.SettingsException;
import dev.baler.store.StoreProbe;
import dev.baler.store.Stores;
import java.time.Instant;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/**
 * Compacts one tree. It may be killed at any moment, and may run beside other runs and gateways.
 *
 * <p>It fails with {@link SettingsException} if it is asked for something that it refuses, and with
 * {@link CompactionException} or the store's own exception if it cannot go on.
 */
public final class Compaction {
  /** Each pass after the first means that something else changed the tree. */
  private static final int MAX_PASSES = 50;

  private static final int COLUMN_HEAP_BYTES = 64 << 10;

  private final Options options;
  private final Opener opener;
  private final Progress progress;

  public Compaction(Stores stores, Options options, Progress progress) {
    this(folder -> stores.open(folder, folder), options, progress);
  }

  Compaction(Opener opener, Options options, Progress progress) {
    Location source = Places.existing(options.source());
    Location output = options.output() == null ? null : Places.real(options.output());
    if (output != null && output.overlaps(source)) {
      throw new SettingsException(
          "--output "
              + output
              + " overlaps "
              + source
              + "; name a folder outside it, or use --in-place");
    }
    this.options = options.at(source, output);
    this.opener = opener;
    this.progress = progress;
  }

  /** Reports what {@link #run} would do, and changes nothing. */
  public Report dryRun() {
    return withBench(
        bench -> {
          Totals totals = new Totals();
          Leftovers leftovers = new Leftovers(new HashSet<>());
          return Report.ofPlan(
              options,
              new Pass(options, opener, bench, Purpose.PLAN_ONLY, leftovers, totals),
              totals);
        });
  }

  public Report run() {
    return withBench(this::run);
  }

  private Report run(Bench bench) {
    Instant started = Instant.now();
    Totals totals = new Totals();
    Set<String> gone = new HashSet<>();
    for (int passes = 0; passes < MAX_PASSES; passes++) {
      Pass pass = new Pass(options, opener, bench, Purpose.MERGE, new Leftovers(gone), totals);
      // A listing that met another run may hold a merged file and also some of its inputs. In place
      // the journal refuses those, and a tree that is always changing still gets its work done.
      if (options.output() == null || !pass.leftovers.isOvertaken()) {
        execute(pass, bench, totals, started);
      }
      // A routine run leaves the rest to the next one.
      if (!pass.leftovers.isOvertaken() || options.routine() != null) {
        return Report.ofRun(options, pass, totals);
      }
    }
    throw new CompactionException(
        "files under "
            + options.source()
            + " keep being changed or removed; run this again once they are at rest",
        null);
  }

  private void execute(Pass pass, Bench bench, Totals totals, Instant started) {
    if (pass.plan.folders().isEmpty()) {
      return;
    }
    Retry.run(() -> StoreProbe.verify(opener.apply(destination()), bench.scratch().folder()));
    progress.begin(Progress.Step.MERGING, pass.plan.sizeBytes());
    int budgetMiB = mebibytes(options.limits().heapBytes());
    Semaphore memory = new Semaphore(budgetMiB, true);
    bench
        .workers()
        .folders
        .forEach(
            pass.plan.folders(),
            folder -> {
              int shareMiB = Math.min(budgetMiB, mebibytes(heapBytes(folder)));
              memory.acquireUninterruptibly(shareMiB);
              try {
                Journal journal = opener.journal(destination(), folder.key(), bench);
                new FolderRun(
                        options.source(),
                        bench,
                        journal,
                        pass.receipts(folder.key()),
                        pass.leftovers,
                        totals)
                    .run(folder.groups(), started);
              } finally {
                memory.release(shareMiB);
              }
            });
  }

  /**
   * About the most that merging a folder holds: a row group, the start of the next, what is read
   * ahead, and columns.
   */
  private long heapBytes(Folder folder) {
    return folder.groups().stream()
        .mapToLong(
            group -> {
              long rawBytes = group.inputs().stream().mapToLong(Input::rawBytes).sum();
              long columns = group.recipe().schema().getPaths().size();
              return Math.min(4 * rawBytes, 2 * options.limits().groupBytes())
                  + columns * COLUMN_HEAP_BYTES;
            })
        .max()
        .orElse(0);
  }

  private static int mebibytes(long bytes) {
    return (int) Math.min(Integer.MAX_VALUE, 1 + (Math.max(0, bytes) >> 20));
  }

  private Location destination() {
    return Objects.requireNonNullElse(options.output(), options.source());
  }

  private Report withBench(Function<Bench, Report> work) {
    boolean local = Workers.isLocal(options.source()) && Workers.isLocal(destination());
    try (Bench bench = Bench.open(options.tempDir(), options.limits(), local, progress)) {
      return work.apply(bench);
    }
  }
}
