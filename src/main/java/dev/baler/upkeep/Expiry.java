package dev.baler.upkeep;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import dev.baler.upkeep.Reach.Depth;
import dev.baler.upkeep.UpkeepState.Count;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.ExpireSnapshots.CleanupLevel;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Expires old snapshots, and then deletes the files that only they needed. What a crash or a
 * failure leaves between the two is for {@link Orphans}.
 *
 * <p>Iceberg chooses the snapshots, so branches and tags keep what they ask for. Its own clean-up
 * is not used: that reads the manifest list of every snapshot that stays, thousands each time, and
 * deletes files wherever they are.
 */
final class Expiry {
  /** Each holds the whole history, so Iceberg's usual 100 would be most of a table's metadata. */
  private static final String OLD_VERSIONS_KEPT = "10";

  private record Step(TableMetadata before, TableMetadata after) {}

  private final Site site;
  private final Table table;
  private final Shift shift;
  private final Reach reach;

  Expiry(Site site, Table table, Shift shift) {
    this.site = site;
    this.table = table;
    this.shift = shift;
    this.reach = new Reach(site, table, shift);
  }

  void run() {
    TableMetadata seen = Site.versionOf(table);
    boolean someAreDue =
        seen.snapshots().size() > keepLast(seen)
            && seen.snapshots().stream().anyMatch(s -> s.timestampMillis() < cutoffMillis(seen));
    if (!someAreDue && hasRuleForOldVersions(seen)) {
      return;
    }
    TableMetadata before = site.table().commit(this::expire);
    // A REST catalog applies the change to its own version, which may have had others meanwhile.
    Step step = new Step(before, site.reload(table));
    List<Snapshot> expired =
        step.before().snapshots().stream()
            .filter(s -> step.after().snapshot(s.snapshotId()) == null)
            .toList();
    shift.logbook().add(Count.SNAPSHOTS_EXPIRED, expired.size());
    if (!expired.isEmpty()) {
      deleteFilesOf(expired, step);
    }
  }

  /**
   * Returns the version that it changed. Also has every later commit delete the oldest metadata
   * file, unless the table has its own rule.
   */
  private TableMetadata expire(Table pinned) {
    TableMetadata before = Site.versionOf(pinned);
    if (!hasRuleForOldVersions(before)) {
      String kept = TableProperties.METADATA_PREVIOUS_VERSIONS_MAX;
      pinned
          .updateProperties()
          .set(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true")
          .set(kept, before.property(kept, OLD_VERSIONS_KEPT))
          .commit();
    }
    pinned
        .expireSnapshots()
        .expireOlderThan(cutoffMillis(before))
        .retainLast(keepLast(before))
        .cleanupLevel(CleanupLevel.NONE)
        .commit();
    return before;
  }

  private static boolean hasRuleForOldVersions(TableMetadata version) {
    return version.properties().containsKey(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED);
  }

  /** A table that asks for more history than the stream does gets it, here and below. */
  private long cutoffMillis(TableMetadata version) {
    return shift.started().toEpochMilli()
        - Math.max(
            site.settings().table().snapshots().maxAge().toMillis(),
            version.propertyAsLong(TableProperties.MAX_SNAPSHOT_AGE_MS, 0));
  }

  private int keepLast(TableMetadata version) {
    return Math.max(
        site.settings().table().snapshots().keepLast(),
        version.propertyAsInt(TableProperties.MIN_SNAPSHOTS_TO_KEEP, 1));
  }

  private void deleteFilesOf(List<Snapshot> expired, Step step) {
    // Baler's commits add only new files, which no earlier snapshot can have had.
    long last = expired.stream().mapToLong(Snapshot::sequenceNumber).max().orElseThrow();
    Predicate<Snapshot> addsNothing = s -> s.sequenceNumber() > last && Commits.isBalers(s);
    BiConsumer<Multimap<String, String>, Depth> deleteUnneeded =
        (byName, depth) -> {
          reach.strike(step.after(), byName.keySet(), depth, addsNothing);
          byName.values().forEach(this::delete);
          byName.clear();
        };

    Map<String, ManifestFile> manifests = manifestsOf(expired);
    reach.strike(step.after(), manifests.keySet(), Depth.MANIFESTS, addsNothing);
    Multimap<String, String> files = HashMultimap.create();
    Consumer<String> suspect = path -> files.put(TablePaths.nameOf(path), path);
    for (ManifestFile manifest : manifests.values()) {
      unlessGone(() -> reach.forEachFile(manifest, step.before(), suspect));
      if (files.size() >= Reach.BATCH) {
        deleteUnneeded.accept(files, Depth.FILES);
      }
    }
    deleteUnneeded.accept(files, Depth.FILES);

    manifests.values().forEach(manifest -> delete(manifest.path()));
    Reach.statisticsOf(step.before()).forEach(suspect);
    expired.stream().flatMap(s -> Stream.ofNullable(s.manifestListLocation())).forEach(suspect);
    deleteUnneeded.accept(files, Depth.MANIFESTS);
  }

  private Map<String, ManifestFile> manifestsOf(List<Snapshot> expired) {
    Map<String, ManifestFile> byName = new HashMap<>();
    Consumer<ManifestFile> note = found -> byName.put(TablePaths.nameOf(found.path()), found);
    expired.forEach(snapshot -> unlessGone(() -> reach.manifestsOf(snapshot).forEach(note)));
    return byName;
  }

  /** A file that was added from elsewhere may still be somebody's. */
  private void delete(String path) {
    shift.checkpoint();
    if (Stream.of(
            table.location(),
            table.properties().get(TableProperties.WRITE_DATA_LOCATION),
            table.properties().get(TableProperties.WRITE_METADATA_LOCATION))
        .anyMatch(folder -> folder != null && TablePaths.keyIn(folder, path).isPresent())) {
      table.io().deleteFile(path);
      shift.logbook().add(Count.EXPIRED_FILES_DELETED, 1);
    }
  }

  private static void unlessGone(Runnable reading) {
    try {
      reading.run();
    } catch (NotFoundException e) {
      // Another instance is deleting the same files.
    }
  }
}
