package dev.baler.schema;

import dev.baler.schema.ColumnType.Kind;
import dev.baler.schema.Declaration.Reading;
import java.util.List;

/** A column, or the element of one, made ready to take values. Immutable. */
final class Slot {
  /** As {@link Cells} numbers it. */
  final int number;

  final ColumnType type;
  final Kind kind;
  final Reading reading;
  final int leafCount;

  /** Whether the settings give its type, which then counts for more than a writer's. */
  final boolean declared;

  /** The keys of a struct; none for other kinds. */
  final ByteTable keys;

  /**
   * For each of a struct's keys, the columns that may take its value, best first. A list or a map
   * has one home here, for its element.
   */
  private final Home[][] homes;

  /** A column that a key's values may go to, and whether that counts as going to a sibling. */
  record Home(Slot slot, boolean sibling) {}

  Slot(
      int number,
      ColumnType type,
      Declaration declaration,
      ByteTable keys,
      List<List<Home>> homes) {
    this.number = number;
    this.type = type;
    this.kind = type.kind();
    this.reading = declaration.reading();
    this.declared = declaration.outline() != null;
    this.leafCount = type.leafCount();
    this.keys = keys;
    this.homes = homes.stream().map(list -> list.toArray(Home[]::new)).toArray(Home[][]::new);
  }

  /** None for a key whose value is in a folder's name. */
  Home[] homesOf(int field) {
    return homes[field];
  }

  Slot element() {
    return homes[0][0].slot();
  }
}
