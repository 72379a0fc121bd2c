package dev.baler.pipeline;

import dev.baler.schema.Columns;
import dev.baler.upkeep.UpkeepState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One stream at one moment. Counts run from the start of this process.
 *
 * @param storeRequests by the name of the operation
 * @param warnings advice for whoever runs the stream
 * @param kafka null if the stream has nothing to do with Kafka
 * @param upkeep null if the stream has none
 */
public record StreamState(
    Events events,
    Files files,
    List<Column> columns,
    Values values,
    long commitFailures,
    Map<String, Long> storeRequests,
    @Nullable Failure lastError,
    List<String> warnings,
    @Nullable Kafka kafka,
    @Nullable UpkeepState upkeep) {

  public static final int RECENT_FILES = 20;
  public static final int RECENT_REJECTS = 10;

  StreamState with(UpkeepState upkeep) {
    return new StreamState(
        events,
        files,
        columns,
        values,
        commitFailures,
        storeRequests,
        lastError,
        warnings,
        kafka,
        upkeep);
  }

  /**
   * The stream's topics.
   *
   * @param lag the ends of all their partitions less the floors, whichever instance reads them
   * @param lost offsets that were deleted before they were published
   * @param partitions how many are being read, by the {@code instances} that this state covers
   */
  public record Kafka(long lag, long lost, long tombstones, long partitions, int instances) {}

  /**
   * The stream's events.
   *
   * @param rejected by the reason's code
   * @param repeats dropped because their idempotency key had been seen
   * @param forgottenKeys idempotency keys dropped early, at the limit
   * @param acceptedPerSecond over the last minute
   * @param recentRejects the latest few, newest first
   */
  public record Events(
      long accepted,
      long waiting,
      long written,
      Map<String, Long> rejected,
      long repeats,
      long forgottenKeys,
      Duration oldestWaiting,
      double acceptedPerSecond,
      List<Reject> recentRejects) {}

  /** A rejected record without its payload, and with a long message cut short. */
  public record Reject(Instant received, String source, String reason, String message) {}

  /**
   * The table's files, which leaves out those of rejected records.
   *
   * @param byTrigger how many closed for each reason
   * @param bySize how many are in each {@link SizeBand}, by its name
   * @param recent the latest few, newest first
   */
  public record Files(
      long count,
      long bytes,
      Map<String, Long> byTrigger,
      Map<String, Long> bySize,
      List<File> recent) {}

  public record File(String key, long sizeBytes, long rows, String trigger, Instant published) {}

  /** A published column: the JSON Pointer of its field, its name in the files, and its type. */
  public record Column(String path, String name, String type) {
    static List<Column> of(Columns columns) {
      return columns.leaves().stream()
          .map(leaf -> new Column(leaf.path(), leaf.name(), leaf.type()))
          .toList();
    }
  }

  /** Values that missed their own column, by the JSON Pointer of their field; and bad times. */
  public record Values(Map<String, Long> siblings, Map<String, Long> rescued, long badTimes) {}

  /**
   * What last went wrong.
   *
   * @param ongoing whether it still holds the stream up
   */
  public record Failure(String message, Instant at, boolean ongoing) {}
}
