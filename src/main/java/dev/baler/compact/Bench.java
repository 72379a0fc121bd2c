package dev.baler.compact;

import dev.baler.settings.Location;
import dev.baler.store.BulkStore;
import java.util.function.Function;

/**
 * What the parts of a run share.
 *
 * @param opener opens a folder so that files for it are staged in that same folder, where a run on
 *     any tree that includes it will look
 */
record Bench(
    Function<Location, BulkStore> opener,
    Workers workers,
    Scratch scratch,
    Spool spool,
    Progress progress) {

  BulkStore open(Location folder) {
    return opener.apply(folder);
  }

  Journal journal(Location root, String folder) {
    return new Journal(open(Keys.resolve(root, folder)), workers.io.executor());
  }
}
