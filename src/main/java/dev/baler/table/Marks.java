package dev.baler.table;

import dev.baler.ledger.Appender.Mark;
import dev.baler.ledger.Head;
import dev.baler.ledger.LedgerException;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;

/**
 * A ledger's mark, as a property of its table, where no expiry of snapshots can erase it. The value
 * is the number and then manifests' ids, with spaces between: each after a plus if it was taken,
 * and after a minus if it was passed over.
 */
public final class Marks {
  private static final String PREFIX = "baler.mark.";

  private Marks() {}

  /**
   * Throws if the table has lost appends that the ledger has settled. Writing on would bury that,
   * and their files would go as orphans. A table with no mark may be a new one, and passes.
   *
   * @param version loaded after the head was read
   */
  public static void requireCurrent(StreamTable table, Table version, Head head) {
    long number = read(version, head).number();
    if (number > 0 && number < head.appended()) {
      throw new LedgerException(
          "the table %s is older than its ledger, as if the catalog had been restored from a copy. Stop Baler and register the highest-numbered metadata file in %s; or, to give up what was committed since, remove the property %s from the table"
              .formatted(table.id(), table.location().resolve("metadata"), PREFIX + head.id()),
          null);
    }
  }

  static Mark read(Table table, Head head) {
    String[] words = table.properties().getOrDefault(PREFIX + head.id(), "0").split(" ", -1);
    return new Mark(Long.parseLong(words[0]), idsAfter("+", words), idsAfter("-", words));
  }

  static void write(Table table, Head head, Mark mark) {
    StringBuilder value = new StringBuilder().append(mark.number());
    mark.taken().stream().sorted().forEach(id -> value.append(" +").append(id));
    mark.passedOver().stream().sorted().forEach(id -> value.append(" -").append(id));
    table.updateProperties().set(PREFIX + head.id(), value.toString()).commit();
  }

  private static Set<String> idsAfter(String sign, String[] words) {
    return Arrays.stream(words)
        .filter(word -> word.startsWith(sign))
        .map(word -> word.substring(sign.length()))
        .collect(Collectors.toSet());
  }
}
