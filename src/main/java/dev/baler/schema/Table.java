package dev.baler.schema;

import dev.baler.schema.ColumnType.Kind;
import dev.baler.schema.Slot.Home;
import dev.baler.settings.Limits;
import dev.baler.settings.StreamSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** All the columns of a stream's files, and which of them each key may use. Immutable. */
public final class Table {
  static final int TIME = 0;
  static final int RECEIVED = 1;
  static final int RESCUED = 2;

  /** A key's own column first; among siblings, an integer prefers a long to a double. */
  private static final Comparator<Home> BEST_FIRST =
      Comparator.comparing(Home::sibling).thenComparing(home -> home.slot().kind == Kind.DOUBLE);

  final Rules rules;
  final Limits limits;
  final Slot root;
  private final Columns columns;

  public Table(String stream, StreamSettings settings, Limits limits, Columns columns) {
    this.rules = Rules.of(stream, settings);
    this.limits = limits;
    this.columns = columns;
    this.root =
        new Numbering(rules)
            .struct(-1, ColumnType.struct(columns.list()), rules.declared(), rules.folderKeys());
  }

  /** Baler's own columns and then the stream's, as {@link Cells} numbers them. */
  public List<Column> columns() {
    return columns.withOwn();
  }

  /** Makes the slots, depth first. */
  private static final class Numbering {
    private final Rules rules;
    private final ByteTable noKeys = new ByteTable();
    private int next = Columns.OWN.size();

    Numbering(Rules rules) {
      this.rules = rules;
    }

    private Slot slot(ColumnType type, Declaration declaration) {
      int number = next++;
      if (type.kind() == Kind.STRUCT) {
        return struct(number, type, declaration, List.of());
      }
      List<List<Home>> element =
          type.kind().isRepeated()
              ? List.of(List.of(new Home(slot(type.element(), declaration), false)))
              : List.of();
      return new Slot(number, type, declaration, noKeys, element);
    }

    Slot struct(int number, ColumnType type, Declaration declaration, List<String> folderKeys) {
      Map<String, List<Home>> homes = new LinkedHashMap<>();
      for (Column column : type.children()) {
        Slot slot = slot(column.type(), declaration.field(column));
        if (allows(declaration, column)) {
          boolean sibling = !column.name().equals(rules.nameOf(column.key()));
          homes
              .computeIfAbsent(column.key(), key -> new ArrayList<>())
              .add(new Home(slot, sibling));
        }
      }
      homes.values().forEach(list -> list.sort(BEST_FIRST));
      folderKeys.forEach(key -> homes.put(key, List.of()));
      ByteTable keys = ByteTable.of(homes.keySet());
      return new Slot(number, type, declaration, keys, List.copyOf(homes.values()));
    }

    /** Columns from before a declaration stay in the files, but take no value against it. */
    private static boolean allows(Declaration parent, Column column) {
      ColumnType declared = parent.field(column.key()).outline();
      return declared == null ? !parent.isClosed() : declared.equals(column.type().outline());
    }
  }
}
