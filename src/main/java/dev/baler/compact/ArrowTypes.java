package dev.baler.compact;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the columns whose meaning is only in the schema that Arrow adds to a footer: durations, and
 * extension types such as pandas' periods. That schema is a FlatBuffer, whose slots are numbered in
 * Arrow's {@code Message.fbs} and {@code Schema.fbs}.
 */
final class ArrowTypes {
  private static final int DURATION = 18;
  private static final int MILLISECONDS = 1;
  private static final int MAX_FIELDS = 100_000;
  private static final int MAX_DEPTH = 100;

  private final ByteBuffer bytes;
  private final List<String> found = new ArrayList<>();
  private int fieldCount;

  private ArrowTypes(byte[] message) {
    this.bytes = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A text that differs where those types do. Empty if there are none, or Arrow could not tell. */
  static String in(String base64) {
    try {
      return new ArrowTypes(Base64.getDecoder().decode(base64)).describe();
    } catch (IllegalArgumentException | IndexOutOfBoundsException notArrow) {
      return "";
    }
  }

  private String describe() {
    // The message comes after its length, and since Arrow 0.15 after a marker too.
    int message = follow(bytes.getInt(0) == -1 ? 2 * Integer.BYTES : Integer.BYTES);
    visit(slot(follow(slot(message, /* header */ 2)), /* fields */ 1), 0);
    return String.join(" ", found);
  }

  private void visit(int fields, int depth) {
    for (int field : tables(fields)) {
      if (++fieldCount > MAX_FIELDS || depth > MAX_DEPTH) {
        throw new IllegalArgumentException("too many fields");
      }
      int kind = slot(field, /* type_type */ 2);
      if (kind != 0 && bytes.get(kind) == DURATION) {
        int unit = slot(follow(slot(field, /* type */ 3)), /* unit */ 0);
        found.add(fieldCount + ":duration:" + (unit == 0 ? MILLISECONDS : bytes.getShort(unit)));
      }
      for (int pair : tables(slot(field, /* custom_metadata */ 6))) {
        if (text(slot(pair, /* key */ 0)).startsWith("ARROW:extension:")) {
          found.add(fieldCount + ":" + text(slot(pair, /* value */ 1)));
        }
      }
      visit(slot(field, /* children */ 5), depth + 1);
    }
  }

  /** Where a table holds this slot, or 0 if it leaves it out. */
  private int slot(int table, int number) {
    int layout = table - bytes.getInt(table);
    int entry = Short.BYTES * (2 + number);
    int offset = entry < bytes.getChar(layout) ? bytes.getChar(layout + entry) : 0;
    return offset == 0 ? 0 : table + offset;
  }

  private int follow(int pointer) {
    return pointer + bytes.getInt(pointer);
  }

  private int[] tables(int slot) {
    if (slot == 0) {
      return new int[0];
    }
    int list = follow(slot);
    return IntStream.rangeClosed(1, Math.min(bytes.getInt(list), MAX_FIELDS))
        .map(i -> follow(list + i * Integer.BYTES))
        .toArray();
  }

  private String text(int slot) {
    return slot == 0
        ? ""
        : new String(
            bytes.array(), follow(slot) + Integer.BYTES, bytes.getInt(follow(slot)), UTF_8);
  }
}
