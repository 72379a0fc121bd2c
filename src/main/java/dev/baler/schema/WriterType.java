package dev.baler.schema;

import dev.baler.event.Tape;
import dev.baler.schema.ColumnType.Kind;
import dev.baler.settings.FieldPath;
import java.util.List;

/**
 * The types that a producer wrote an event with, which its JSON form no longer shows. They become
 * the columns of fields that are not declared. Immutable, and compared by identity.
 *
 * <p>In the JSON form a date or a timestamp is ISO 8601 text with at most nine fraction digits, a
 * decimal is a number, binary is a string with one character per byte, and a float or a double may
 * also be the string {@code NaN}, {@code Infinity} or {@code -Infinity}.
 */
public final class WriterType {
  /** A type, with a struct's keys ready to be looked up by their bytes. */
  private record Node(Kind kind, ByteTable keys, List<Node> children) {
    static Node of(ColumnType type, ByteTable noKeys) {
      List<Column> columns = type.children();
      return new Node(
          type.kind(),
          type.kind() == Kind.STRUCT
              ? ByteTable.of(columns.stream().map(Column::key).toList())
              : noKeys,
          columns.stream().map(column -> of(column.type(), noKeys)).toList());
    }
  }

  /** An event as a row for an encoder, with the type of each of its values. */
  @SuppressWarnings("ArrayRecordComponent") // a carrier, never compared
  public record Typed(WriterType type, byte[] row) {}

  private final ColumnType struct;
  private final Node root;

  public WriterType(List<Column> fields) {
    this.struct = ColumnType.struct(fields);
    this.root = Node.of(struct, new ByteTable());
  }

  /** Marks a scanned event. A field that the writer does not have is left as any JSON is. */
  public Typed mark(Tape event) {
    byte[] row = Marks.newRow(event);
    markMembers(event, 0, root, row, new Utf8());
    return new Typed(this, row);
  }

  /** Whether the field is a date or a timestamp, so that {@code time-format} does not apply. */
  public boolean hasTimeAt(FieldPath path) {
    Node node = root;
    for (byte[] key : Tape.keys(path)) {
      int child = node.kind() == Kind.MAP ? 0 : node.keys().find(key, 0, key.length);
      if (child == Members.UNKNOWN) {
        return false;
      }
      node = node.children().get(child);
    }
    return node.kind().isTime();
  }

  /** How many values an event has, counting each list as one. */
  public int leafCount() {
    return struct.leafCount();
  }

  List<Column> fields() {
    return struct.children();
  }

  private static void markValue(Tape tape, int token, Node node, byte[] row, Utf8 key) {
    Marks.set(row, token, node.kind());
    if (node.kind() == Kind.STRUCT && tape.kind(token) == Tape.OBJECT) {
      markMembers(tape, token, node, row, key);
    } else if (node.kind().isRepeated()) {
      int keyTokens = tape.kind(token) == Tape.OBJECT ? 1 : 0;
      for (int t = token + 1, end = tape.next(token); t < end; t = tape.next(t + keyTokens)) {
        markValue(tape, t + keyTokens, node.children().get(0), row, key);
      }
    }
  }

  private static void markMembers(Tape tape, int object, Node struct, byte[] row, Utf8 key) {
    for (int t = object + 1, end = tape.next(object); t < end; t = tape.next(t + 1)) {
      key.read(tape, t);
      int field = struct.keys().find(key.bytes, key.offset, key.length);
      if (field != Members.UNKNOWN) {
        markValue(tape, t + 1, struct.children().get(field), row, key);
      }
    }
  }
}
