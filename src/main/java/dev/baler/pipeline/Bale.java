package dev.baler.pipeline;

import dev.baler.buffer.Mark;
import dev.baler.format.Encoder;
import dev.baler.ledger.Manifest.Area;
import dev.baler.ledger.Positions;
import dev.baler.schema.Columns;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A file on its way from an accumulator to the lake.
 *
 * @param key its final name
 * @param entry what its Iceberg table is to be told of it; null for a file in plain folders
 * @param positions what it holds, by claim
 * @param marks its oldest row, by claim
 */
record Bale(
    Area area,
    String key,
    Trigger trigger,
    Columns columns,
    Encoder.Encoded encoded,
    @Nullable String entry,
    Map<Integer, Positions> positions,
    Map<Integer, Mark> marks) {

  Set<Integer> claimIds() {
    return positions.keySet();
  }

  long oldestReadNanos() {
    return marks.values().stream().mapToLong(Mark::readNanos).min().orElseThrow();
  }

  /** Its rows for the table. */
  long eventCount() {
    return area == Area.TABLE ? encoded.rowCount() : 0;
  }
}
