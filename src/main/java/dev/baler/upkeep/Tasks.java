package dev.baler.upkeep;

import dev.baler.settings.CompactionSettings;
import dev.baler.settings.Settings;
import dev.baler.store.Stores;
import dev.baler.upkeep.UpkeepState.Task;
import java.util.Map;
import java.util.function.Consumer;

/** Which tasks a stream has. */
final class Tasks {
  private Tasks() {}

  static Map<Task, Consumer<Shift>> of(String stream, Settings settings, Stores stores) {
    CompactionSettings compaction = settings.stream(stream).table().compaction();
    if (!compaction.enabled() || settings.stream(stream).table().isIceberg()) {
      return Map.of();
    }
    FolderMerge folder = new FolderMerge(stores, settings.tableOf(stream), compaction);
    return Map.of(Task.RECOVERY, folder::recover, Task.COMPACTION, folder::merge);
  }
}
