package dev.baler.compact;

import dev.baler.compact.FieldIds.Counter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * What the merged files of one group look like.
 *
 * @param schema holds the rows of every input, and has the path column if there is one
 * @param hasUnshiftedTimes see {@link Marks#UNSHIFTED_TIMES}
 * @param pathColumn gets its file's path in each row that has no such column yet
 */
record Recipe(
    MessageType schema,
    Annotations annotations,
    boolean hasUnshiftedTimes,
    Map<String, String> metadata,
    CompressionCodec codec,
    @Nullable String pathColumn,
    List<Counter> counters,
    long targetBytes) {

  Recipe with(GroupMerge.Shape shape) {
    Map<String, String> all = new HashMap<>(metadata);
    all.putAll(shape.metadata());
    FieldIds ids = shape.ids();
    return new Recipe(
        ids == null ? schema : ids.withCounters(schema),
        annotations,
        hasUnshiftedTimes,
        Map.copyOf(all),
        Objects.requireNonNullElse(shape.codec(), codec),
        pathColumn,
        ids == null ? List.of() : ids.counters(),
        targetBytes);
  }
}
