package dev.baler.schema;

import dev.baler.schema.ColumnType.Kind;
import java.util.List;
import java.util.Set;

/**
 * What a table with a schema of its own, such as Iceberg's, already has. A key whose name is there
 * takes that column's type. Such a table also knows each column by its dotted path, so {@code
 * "a.b"} and {@code b} inside {@code a} cannot both have their own names.
 *
 * @param columns those whose types Baler can write
 * @param paths the dotted path of everything that it names, in any case
 */
public record Existing(List<Column> columns, Set<String> paths) {
  /** A table that is yet to be made. */
  public static final Existing NOTHING = new Existing(List.of(), Set.of());

  /**
   * Whether a table's column can be read from a file's. A struct's own columns are not compared.
   */
  public static boolean holds(ColumnType table, ColumnType file) {
    return table.kind().takes(file.kind() == Kind.JSON ? Kind.STRING : file.kind())
        && table.scale() == file.scale()
        && table.precision() >= file.precision()
        && (!table.kind().isRepeated() || holds(table.element(), file.element()));
  }
}
