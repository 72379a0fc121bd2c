package dev.baler.kafka;

import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** A topic as it was when it was described. Another of the same name has another id. */
record Topic(String name, Uuid id, int partitionCount, int replication) {
  private static final Pattern SOURCE =
      Pattern.compile("kafka-(\\p{XDigit}{16})(\\p{XDigit}{16})-\\d+");

  List<TopicPartition> partitions() {
    return IntStream.range(0, partitionCount).mapToObj(n -> new TopicPartition(name, n)).toList();
  }

  /** What the ledger calls a partition. It is hex, since some file systems ignore case. */
  String source(int partition) {
    HexFormat hex = HexFormat.of();
    return "kafka-"
        + hex.toHexDigits(id.getMostSignificantBits())
        + hex.toHexDigits(id.getLeastSignificantBits())
        + "-"
        + partition;
  }

  /** The topic of a source, or empty if it is not Kafka's. */
  static Optional<Uuid> idOf(String source) {
    Matcher parts = SOURCE.matcher(source);
    return parts.matches()
        ? Optional.of(
            new Uuid(
                HexFormat.fromHexDigitsToLong(parts.group(1)),
                HexFormat.fromHexDigitsToLong(parts.group(2))))
        : Optional.empty();
  }
}
