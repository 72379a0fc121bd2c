package dev.baler.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the codes in a stream's packed rows stand for. A later legend explains earlier rows too. */
public final class Legend {
  /** For rows of which none is packed. */
  public static final Legend NONE = new Legend(List.of());

  /**
   * A place that values can have. The root is number 0, and a parent comes before its children.
   *
   * @param key null for the elements of an array; it needs no escapes
   * @param kinds a bit for each kind that rows may have here
   */
  record Entry(int parent, @Nullable String key, int kinds) {}

  final List<Entry> entries;

  Legend(List<Entry> entries) {
    this.entries = entries;
  }

  /** Turns a packed row back into JSON. */
  void restore(byte[] row, int offset, int length, Bytes json) {
    Ints open = new Ints();
    json.clear();
    open(PackedRow.item(0, Form.OBJECT, 0), open, json);
    for (int at = offset + 1; at < offset + length; ) {
      int item = Bytes.intAt(row, at);
      Entry entry = entries.get(PackedRow.placeOf(item));
      while (PackedRow.placeOf(open.get(open.size() - 1)) != entry.parent()) {
        close(open, json);
      }
      begin(entry, json);
      at += Integer.BYTES;
      if (PackedRow.kindOf(item) >= Form.OBJECT) {
        open(item, open, json);
      } else {
        json.add(row, at, PackedRow.extentOf(item));
        at += PackedRow.extentOf(item);
      }
    }
    while (open.size() > 0) {
      close(open, json);
    }
  }

  private static void begin(Entry entry, Bytes json) {
    byte last = json.array()[json.size() - 1];
    if (last != '{' && last != '[') {
      json.add(',');
    }
    if (entry.key() != null) {
      json.add('"');
      json.add(entry.key().getBytes(UTF_8));
      json.add('"');
      json.add(':');
    }
  }

  private static void open(int item, Ints open, Bytes json) {
    open.add(item);
    json.add(PackedRow.kindOf(item) == Form.OBJECT ? '{' : '[');
  }

  private static void close(Ints open, Bytes json) {
    json.add(PackedRow.kindOf(open.removeLast()) == Form.OBJECT ? '}' : ']');
  }
}
