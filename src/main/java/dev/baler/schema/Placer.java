package dev.baler.schema;

import dev.baler.event.Tape;
import dev.baler.schema.Slot.Home;
import java.util.Map;

/**
 * Gives each value of an event a home: its column, else a sibling, else {@code _rescued}. It works
 * for any columns and any event. One per file being written.
 */
public final class Placer {
  /**
   * Each element of a list costs a cell in every column below it, null or not. Once a row has used
   * this many, its further lists are rescued, so that one event cannot exhaust the heap.
   */
  static final long MAX_CELLS_PER_ROW = 1 << 24;

  private final Slot root;
  private final Cells cells;
  private final Tape tape;
  private final Scalars scalars;
  private final Members members = new Members();
  private final Marks marks = new Marks();
  private final Utf8 key = new Utf8();
  private final Trail trail;
  private final Rescued rescued;
  private final Tally siblingTally;
  private final Tally rescuedTally;
  private final Bytes restored = new Bytes();
  private Legend legend = Legend.NONE;
  private Unpacker unpacker;
  private long cellsLeft;

  public Placer(Table table, Cells cells) {
    this.root = table.root;
    this.cells = cells;
    // Nesting was checked on arrival, perhaps under a higher limit than today's.
    this.tape = new Tape(Integer.MAX_VALUE);
    this.scalars = new Scalars(table.rules.settings().time(), marks);
    this.unpacker = new Unpacker(legend, root, cells, scalars);
    this.trail = new Trail(tape);
    this.siblingTally = new Tally(table.limits.columns());
    this.rescuedTally = new Tally(table.limits.columns());
    this.rescued = new Rescued(tape, table.rules.layout().folderFields(), rescuedTally);
  }

  /** Lets it place the packed rows that this explains. */
  public void read(Legend rows) {
    if (!rows.equals(legend)) {
      legend = rows;
      unpacker = new Unpacker(rows, root, cells, scalars);
    }
  }

  /**
   * Writes one row from one valid JSON object, which {@link WriterType#mark} may have marked or
   * {@link Packer} packed.
   */
  public void place(byte[] event, int offset, int length, long timeMicros, long receivedMicros) {
    siblingTally.beginRow();
    rescuedTally.beginRow();
    cells.putLong(Table.TIME, timeMicros);
    cells.putLong(Table.RECEIVED, receivedMicros);
    int markBytes = marks.read(event, offset, length);
    if (length == 0 || event[offset] != PackedRow.FIRST_BYTE) {
      placeJson(event, offset + markBytes, length - markBytes);
    } else if (unpacker.takes(event, offset, length)) {
      unpacker.write(event, offset, length);
    } else {
      legend.restore(event, offset, length, restored);
      placeJson(restored.array(), 0, restored.size());
    }
  }

  private void placeJson(byte[] json, int offset, int length) {
    if (!tape.scan(json, offset, length) || tape.kind(0) != Tape.OBJECT) {
      throw new IllegalArgumentException("a row is not a JSON object");
    }
    rescued.beginRow();
    cellsLeft = MAX_CELLS_PER_ROW;
    writeMembers(0, root);
    rescued.writeTo(cells);
  }

  /** Adds the row last placed to the counts. A row that its file does not keep is not counted. */
  public void countRow() {
    siblingTally.countRow();
    rescuedTally.countRow();
  }

  /**
   * Values that went to a sibling, by the JSON Pointer of their field with no step for a list. Past
   * {@code limits.columns} fields, the rest are counted under {@code *}.
   */
  public Map<String, Long> siblings() {
    return siblingTally.counts();
  }

  /** Values that went to {@code _rescued}, like {@link #siblings}. */
  public Map<String, Long> rescued() {
    return rescuedTally.counts();
  }

  private void writeMembers(int object, Slot struct) {
    int first = members.push(tape, object, struct.keys);
    for (int member = first, top = members.top(); member < top; member++) {
      int value = members.keyToken(member) + 1;
      if (tape.kind(value) == Tape.NULL) {
        continue;
      }
      trail.enterField(value - 1);
      int field = members.field(member);
      if (field != Members.UNKNOWN) {
        writeToFirstFit(value, struct.homesOf(field));
      } else if (!Form.isHollow(tape, value)) {
        rescued.add(trail, value);
      }
      trail.leave();
    }
    members.popTo(first);
  }

  private void writeToFirstFit(int value, Home[] homes) {
    for (Home home : homes) {
      if (fits(value, home.slot())) {
        if (home.sibling()) {
          siblingTally.add(trail.fieldPointer());
        }
        write(value, home.slot());
        return;
      }
    }
    if (homes.length > 0) {
      rescued.add(trail, value);
    }
  }

  /** Any object fits a struct, since each of its members finds a home of its own. */
  private boolean fits(int token, Slot slot) {
    ColumnType.Kind written = marks.at(token);
    if (written != null && !slot.declared && !slot.kind.takes(written)) {
      return false;
    }
    return switch (slot.kind) {
      case STRUCT -> tape.kind(token) == Tape.OBJECT;
      case LIST -> tape.kind(token) == Tape.ARRAY && elementsFit(token, slot.element());
      case MAP -> tape.kind(token) == Tape.OBJECT && entriesFit(token, slot);
      default -> scalars.fits(tape, token, slot.type, slot.reading);
    };
  }

  private boolean elementsFit(int array, Slot element) {
    for (int t = array + 1, end = tape.next(array); t < end; t = tape.next(t)) {
      if (tape.kind(t) != Tape.NULL && !fits(t, element)) {
        return false;
      }
    }
    return true;
  }

  private boolean entriesFit(int object, Slot map) {
    int first = members.push(tape, object, map.keys);
    boolean fit = true;
    for (int member = first; member < members.top() && fit; member++) {
      int value = members.keyToken(member) + 1;
      fit = tape.kind(value) == Tape.NULL || fits(value, map.element());
    }
    members.popTo(first);
    return fit;
  }

  private void write(int token, Slot slot) {
    switch (slot.kind) {
      case STRUCT -> {
        cells.beginStruct(slot.number);
        writeMembers(token, slot);
      }
      case LIST -> writeList(token, slot);
      case MAP -> writeMap(token, slot);
      default -> writeScalar(token, slot);
    }
  }

  /** A timestamp column ends at microseconds, so a writer's nanoseconds need a second home. */
  private void writeScalar(int token, Slot slot) {
    scalars.write(tape, token, slot, cells);
    if (!slot.declared && scalars.hasNanos(tape, token)) {
      rescued.add(trail, token);
    }
  }

  private void writeList(int array, Slot list) {
    int end = tape.next(array);
    int count = 0;
    for (int t = array + 1; t < end; t = tape.next(t)) {
      count++;
    }
    if (beginRepeated(array, list, count)) {
      for (int t = array + 1, index = 0; t < end; t = tape.next(t), index++) {
        cells.beginElement(list.number);
        trail.enterElement(index);
        writeUnlessNull(t, list.element());
        trail.leave();
      }
    }
  }

  private void writeMap(int object, Slot map) {
    int first = members.push(tape, object, map.keys);
    int top = members.top();
    if (beginRepeated(object, map, top - first)) {
      for (int member = first; member < top; member++) {
        int keyToken = members.keyToken(member);
        key.read(tape, keyToken);
        cells.beginEntry(map.number, key.bytes, key.offset, key.length);
        trail.enterField(keyToken);
        writeUnlessNull(keyToken + 1, map.element());
        trail.leave();
      }
    }
    members.popTo(first);
  }

  private boolean beginRepeated(int token, Slot slot, int count) {
    long needed = (long) count * slot.leafCount;
    if (needed > cellsLeft) {
      rescued.add(trail, token);
      return false;
    }
    cellsLeft -= needed;
    cells.beginRepeated(slot.number, count);
    return true;
  }

  private void writeUnlessNull(int token, Slot slot) {
    if (tape.kind(token) != Tape.NULL) {
      write(token, slot);
    }
  }
}
