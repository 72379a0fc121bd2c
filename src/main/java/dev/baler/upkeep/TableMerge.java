package dev.baler.upkeep;

import dev.baler.compact.Packing;
import dev.baler.compact.Packing.Facts;
import dev.baler.settings.CompactionSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jboss.logging.Logger;

/** Compacts an Iceberg table's main branch: plans on one snapshot, and commits group by group. */
final class TableMerge {
  private static final Logger LOG = Logger.getLogger(TableMerge.class);

  /** After this or the interval, whichever is longer, other tasks and streams get their turn. */
  private static final Duration TURN = Duration.ofMinutes(10);

  private final Site site;
  private final CompactionSettings settings;

  /** The paths of the table's files that have proved unfit, which no plan should count on. */
  private final Set<String> unfit = new HashSet<>();

  TableMerge(Site site) {
    this.site = site;
    this.settings = site.settings().table().compaction();
  }

  void run(Table table, Shift shift) {
    Snapshot start = table.currentSnapshot();
    if (start == null) {
      return;
    }
    Packing packing = shift.packing(settings);
    Rewrite rewrite = new Rewrite(site, table, packing.sizing(), shift);
    SmallFiles small = survey(table, start, packing, shift);
    long leftAlone = small.leftAloneCount();
    shift.logbook().leftAlone(leftAlone);
    Duration turn = Collections.max(List.of(TURN, settings.interval()));
    for (List<DataFile> group : packing.plan(small.partitions(), TableMerge::factsOf)) {
      if (shift.now().isAfter(shift.started().plus(turn))) {
        return;
      }
      for (var file : rewrite.run(group).entrySet()) {
        LOG.warnf("Compaction leaves %s alone: %s", file.getKey(), file.getValue());
        unfit.add(file.getKey());
        shift.logbook().leftAlone(++leftAlone);
      }
    }
  }

  private SmallFiles survey(Table table, Snapshot start, Packing packing, Shift shift) {
    Set<String> unsettled = site.unsettledNames();
    Set<String> stillThere = new HashSet<>();
    SmallFiles.Rules rules =
        new SmallFiles.Rules(
            packing.sizing(),
            settings.minAge(),
            file -> unsettled.contains(TablePaths.nameOf(file.location())),
            file -> {
              boolean known = unfit.contains(file.location());
              if (known) {
                stillThere.add(file.location());
              }
              return known || TablePaths.keyIn(table.location(), file.location()).isEmpty();
            });
    SmallFiles small = new SmallFiles(table, start, rules, shift);
    unfit.retainAll(stillThere);
    return small;
  }

  private static Facts factsOf(DataFile file) {
    return new Facts(file.location(), file.fileSizeInBytes(), file.recordCount());
  }
}
