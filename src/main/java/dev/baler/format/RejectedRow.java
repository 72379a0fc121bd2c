package dev.baler.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.schema.Bytes;
import dev.baler.schema.Cells;
import dev.baler.schema.Column;
import dev.baler.schema.ColumnType;
import dev.baler.schema.ColumnType.Kind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** A rejected record while it waits: three strings, each after its length, and then the payload. */
public final class RejectedRow {
  static final List<Column> COLUMNS =
      List.of(
          Column.of("_received", ColumnType.of(Kind.TIMESTAMP)),
          Column.of("source", ColumnType.of(Kind.STRING)),
          Column.of("reason", ColumnType.of(Kind.STRING)),
          Column.of("message", ColumnType.of(Kind.STRING)),
          Column.of("payload", ColumnType.of(Kind.BINARY)));

  private static final int RECEIVED = 0;
  private static final int PAYLOAD = 4;

  private RejectedRow() {}

  /** A row for {@link Encoders#forRejected}. */
  public static byte[] encode(
      String source, String reason, String message, byte[] payload, int offset, int length) {
    List<byte[]> strings =
        List.of(source.getBytes(UTF_8), reason.getBytes(UTF_8), message.getBytes(UTF_8));
    int size = strings.stream().mapToInt(string -> Integer.BYTES + string.length).sum() + length;
    ByteBuffer row = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    strings.forEach(string -> row.putInt(string.length).put(string));
    return row.put(payload, offset, length).array();
  }

  static void write(Rows rows, Cells cells) {
    cells.putLong(RECEIVED, rows.receivedMicros());
    int at = rows.offset();
    for (int column = RECEIVED + 1; column < PAYLOAD; column++) {
      int length = Bytes.intAt(rows.bytes(), at);
      cells.putBytes(column, rows.bytes(), at + Integer.BYTES, length);
      at += Integer.BYTES + length;
    }
    cells.putBytes(PAYLOAD, rows.bytes(), at, rows.offset() + rows.length() - at);
  }
}
