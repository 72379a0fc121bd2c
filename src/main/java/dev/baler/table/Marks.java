package dev.baler.table;

import dev.baler.ledger.Appender.Mark;
import dev.baler.ledger.Head;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;

/**
 * A ledger's mark, as a property of its table, where no expiry of snapshots can erase it. The value
 * is the number, the manifest's id, and any numbers that were passed over, with spaces between.
 */
final class Marks {
  private static final String PREFIX = "baler.mark.";

  private Marks() {}

  static Mark read(Table table, Head head) {
    String[] words = table.properties().getOrDefault(PREFIX + head.id(), "0 none").split(" ", -1);
    Set<Long> passedOver =
        Arrays.stream(words).skip(2).map(Long::valueOf).collect(Collectors.toSet());
    return new Mark(Long.parseLong(words[0]), words[1], passedOver);
  }

  static void write(Table table, Head head, Mark mark) {
    StringBuilder value = new StringBuilder(mark.number() + " " + mark.manifestId());
    mark.passedOver().stream().sorted().forEach(number -> value.append(' ').append(number));
    table.updateProperties().set(PREFIX + head.id(), value.toString()).commit();
  }
}
