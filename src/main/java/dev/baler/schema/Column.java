package dev.baler.schema;

/**
 * A column of a table, or of a struct within it.
 *
 * @param name what the files call it
 * @param key the JSON key whose values it takes; a column and its siblings share one
 */
public record Column(String name, String key, ColumnType type) {
  /** A column that is named after its key. */
  public static Column of(String name, ColumnType type) {
    return new Column(name, name, type);
  }
}
