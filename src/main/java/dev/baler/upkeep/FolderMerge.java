package dev.baler.upkeep;

import dev.baler.compact.Compaction;
import dev.baler.compact.Options;
import dev.baler.compact.Options.Sizing;
import dev.baler.compact.Packing;
import dev.baler.compact.Progress;
import dev.baler.compact.Report;
import dev.baler.compact.Routine;
import dev.baler.settings.CompactionSettings;
import dev.baler.settings.Location;
import dev.baler.store.Stores;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Compacts a plain directory in place, under the same journals as {@code baler compact}. */
record FolderMerge(Stores stores, Location table, CompactionSettings settings) {
  void merge(Shift shift) {
    if (!isUnborn()) {
      Packing packing = shift.packing(settings);
      shift.takeDisk(packing.sizing().targetBytes());
      shift.logbook().leftAlone(run(packing, shift).leftCount());
    }
  }

  /** Any run first finishes the swaps that it finds, so this is one to which no file is small. */
  void recover(Shift shift) {
    if (!isUnborn()) {
      Sizing nothingSmall = new Sizing(settings.targetBytes(), 0);
      run(new Packing(nothingSmall, settings.maxGroupBytes(), Duration.ZERO), shift);
    }
  }

  private boolean isUnborn() {
    return table.kind() == Location.Kind.DIRECTORY && Files.notExists(Path.of(table.path()));
  }

  private Report run(Packing packing, Shift shift) {
    Routine routine = new Routine(packing, settings.minAge(), shift.started());
    Options options = Options.routine(table, routine, shift.scratchDir(), shift.limits());
    return new Compaction(stores, options, new Counting(shift.logbook())).run();
  }

  private record Counting(Logbook logbook) implements Progress {
    @Override
    public void begin(Step step, long total) {}

    @Override
    public void advance(long amount) {}

    @Override
    public void committed(long inputCount, long inputBytes, long outputCount) {
      logbook.merged(inputCount, inputBytes, outputCount);
    }
  }
}
