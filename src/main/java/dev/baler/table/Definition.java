package dev.baler.table;

import dev.baler.schema.Column;
import dev.baler.schema.Columns;
import dev.baler.schema.Existing;
import dev.baler.settings.Location;
import dev.baler.table.StreamTable.Version;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;

/** One version of a table's columns and partitioning, as a writer needs them. Immutable. */
public final class Definition {
  private final Version version;
  private final Schema schema;
  private final PartitionSpec spec;
  private final MetricsConfig metrics;
  private final Existing existing;
  private final Location location;
  private final Specs wanted;

  Definition(Table table, Location location, Specs wanted) {
    this.version = Version.of(StreamTable.metadata(table));
    this.schema = table.schema();
    this.spec = table.spec();
    this.metrics = MetricsConfig.forTable(table);
    this.location = location;
    this.wanted = wanted;
    Set<String> paths = new HashSet<>(schema.idToName().values());
    table.specs().values().forEach(any -> any.fields().forEach(field -> paths.add(field.name())));
    this.existing = new Existing(Schemas.columns(schema.asStruct()), paths);
  }

  public Version version() {
    return version;
  }

  public Existing existing() {
    return existing;
  }

  /** The ids for a file of these columns; empty until the table has them all. */
  public Optional<List<Integer>> fieldIds(Columns columns) {
    return Schemas.fieldIds(schema, columns.withOwn());
  }

  /** Whether one of these columns is to partition the table, and is not in it yet. */
  public boolean lacksPartitions(Columns columns) {
    return !wanted.lacking(schema, columns).isEmpty();
  }

  /** How to sort the events that will be encoded with these columns. */
  public Partitioning partitioning(Columns columns) {
    List<Column> all = columns.withOwn();
    List<Optional<Column>> sources =
        spec.fields().stream()
            .map(
                field ->
                    namesOf(field.sourceId())
                        .flatMap(names -> Specs.branch(all, names, type -> type)))
            .toList();
    return new Partitioning(spec, spec.partitionType(), sources);
  }

  /** The folder, in the table's location, for a partition that a {@link Partitioner} gave. */
  public String folderOf(String partition) {
    return Tuples.folder(spec, Tuples.parse(spec, partition));
  }

  /** What the ledger must keep of an encoded file, which is about to be uploaded as {@code key}. */
  public String entry(Path file, String key, String partition, Instant now) throws IOException {
    DataFile described =
        Footers.describe(file, PartitionSpec.unpartitioned(), metrics)
            .withPath(Locations.uri(location.resolve(key)))
            .build();
    return Entry.of(version, now, partition, described).text();
  }

  /** From the top down; empty for a field that has been dropped. */
  private Optional<List<String>> namesOf(int fieldId) {
    if (schema.findField(fieldId) == null) {
      return Optional.empty();
    }
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    List<String> names = new ArrayList<>();
    for (Integer id = fieldId; id != null; id = parents.get(id)) {
      names.add(0, schema.findField(id).name());
    }
    return Optional.of(names);
  }
}
