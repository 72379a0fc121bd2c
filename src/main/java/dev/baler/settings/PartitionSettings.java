package dev.baler.settings;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The folders of a stream's table.
 *
 * @param prefix a Firehose prefix expression, which replaces {@code time} and {@code fields}
 * @param prefixKeys the path of each key that {@code prefix} uses
 */
public record PartitionSettings(
    TimePartition time,
    List<FieldPath> fields,
    @Nullable String prefix,
    Map<String, FieldPath> prefixKeys) {
  public static final PartitionSettings DEFAULT =
      new PartitionSettings(TimePartition.DAY, List.of(), null, Map.of());

  public enum TimePartition {
    HOUR,
    DAY,
    MONTH,
    NONE
  }
}
