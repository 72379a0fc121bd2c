package dev.baler.compact;

import dev.baler.settings.Location;
import dev.baler.store.BulkStore;
import java.util.function.Function;

/**
 * Opens a folder so that files for it are staged in that same folder, where a run on any tree that
 * includes it will look.
 */
interface Opener extends Function<Location, BulkStore> {
  default Journal journal(Location root, String folder, Bench bench) {
    return new Journal(apply(Keys.resolve(root, folder)), bench.workers().io.executor());
  }
}
