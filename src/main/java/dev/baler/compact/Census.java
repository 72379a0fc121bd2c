package dev.baler.compact;

import dev.baler.settings.Location;
import dev.baler.store.BulkStore;
import dev.baler.store.Store.Listed;
import dev.baler.store.Stores;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The Parquet files of a tree. A name that ends in {@code .parquet} is taken at its word, so a
 * listing is usually all that this costs.
 *
 * @param otherCount the files that are hidden or not Parquet
 * @param caution why the files may not be the table's, if the tree is one with a list of its own
 */
public record Census(List<Listed> files, long otherCount, @Nullable String caution) {
  public static Census of(Stores stores, Location location, Progress progress) {
    BulkStore store = stores.open(Places.existing(location));
    try (Workers workers = new Workers(Limits.wholeMachine(), Workers.isLocal(location))) {
      Listing listing = Listing.of(store, workers, progress, () -> progress.advance(1));
      List<Listed> unsure =
          listing.files.stream().filter(file -> !Keys.isNamedParquet(file.key())).toList();
      Set<Listed> others = ConcurrentHashMap.newKeySet();
      progress.begin(Progress.Step.READING, unsure.size());
      workers.io.forEach(
          unsure,
          file -> {
            if (!startsAsParquet(store, file)) {
              others.add(file);
            }
            progress.advance(1);
          });
      return new Census(
          listing.files.stream().filter(file -> !others.contains(file)).toList(),
          listing.hiddenCount + others.size(),
          listing.table == null ? null : listing.table.caution());
    }
  }

  private static boolean startsAsParquet(BulkStore store, Listed file) {
    try {
      return Keys.isPath(file.key())
          && !Keys.isTemporary(file.key())
          && Footer.hasMagic(Content.unread(store, file));
    } catch (Unfit unreadable) {
      return false;
    }
  }
}
