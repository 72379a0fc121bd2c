package dev.baler.schema;

/**
 * A column of a table, or of a struct within it.
 *
 * @param name what the files call it
 * @param key the JSON key whose values it takes; a column and its siblings share one
 * @param pinned whether {@code baler retype} gave it its type. It is then the key's only column,
 *     and takes values as if {@code column-types} declared it.
 */
public record Column(String name, String key, ColumnType type, boolean pinned) {
  public Column(String name, String key, ColumnType type) {
    this(name, key, type, false);
  }

  /** A column that is named after its key. */
  public static Column of(String name, ColumnType type) {
    return new Column(name, name, type);
  }

  public Column withType(ColumnType other) {
    return new Column(name, key, other, pinned);
  }
}
