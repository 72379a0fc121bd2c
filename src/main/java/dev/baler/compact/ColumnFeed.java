package dev.baler.compact;

import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import java.nio.ByteBuffer;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Fills one column of a merged file with the rows of one source row group, some at a time. */
abstract sealed class ColumnFeed {
  private long rowsLeft;

  ColumnFeed(long rows) {
    this.rowsLeft = rows;
  }

  final void write(long rows, ColumnBuffer out) {
    for (long row = 0; row < rows; row++) {
      writeRow(out.writer, out.type, --rowsLeft == 0);
      out.endRow();
    }
  }

  final boolean isFinished() {
    return rowsLeft == 0;
  }

  abstract void writeRow(ColumnWriter out, PrimitiveTypeName type, boolean isLast);

  /** The same text, or the same null, in every row. */
  static final class Constant extends ColumnFeed {
    private final @Nullable Binary value;
    private final int definition;

    Constant(@Nullable String text, int definition, long rows) {
      super(rows);
      this.value = text == null ? null : Binary.fromString(text);
      this.definition = definition;
    }

    @Override
    void writeRow(ColumnWriter out, PrimitiveTypeName type, boolean isLast) {
      if (value == null) {
        out.writeNull(0, definition);
      } else {
        out.write(value, 0, definition);
      }
    }
  }

  /** Reads a column, and fails unless it has exactly the rows that its footer gives. */
  static final class Copy extends ColumnFeed {
    private final ColumnReader in;
    private final PrimitiveTypeName sourceType;
    private final boolean hasValues;
    private final int[] definitions;
    private final int maxRepetition;
    private long entriesLeft;

    Copy(Origin origin, ColumnReader in, long entries, long rows) {
      super(rows);
      this.in = in;
      this.sourceType = in.getDescriptor().getPrimitiveType().getPrimitiveTypeName();
      this.hasValues = origin.kind() == Origin.Kind.VALUES;
      this.definitions = origin.definitions().toArray();
      this.maxRepetition = origin.maxRepetition();
      this.entriesLeft = entries;
    }

    @Override
    void writeRow(ColumnWriter out, PrimitiveTypeName type, boolean isLast) {
      if (in.getCurrentRepetitionLevel() != 0) {
        throw Unfit.damaged("a column starts in the middle of a row");
      }
      do {
        writeEntry(out, type);
        in.consume();
      } while (--entriesLeft > 0 && in.getCurrentRepetitionLevel() != 0);
      if (isLast != (entriesLeft == 0)) {
        throw Unfit.damaged("a column does not have the number of rows that its footer gives");
      }
    }

    private void writeEntry(ColumnWriter out, PrimitiveTypeName type) {
      int repetition = in.getCurrentRepetitionLevel();
      int level = in.getCurrentDefinitionLevel();
      int deepest = definitions.length - 1;
      if (!hasValues) {
        if (repetition <= maxRepetition) {
          out.writeNull(repetition, definitions[Math.min(level, deepest)]);
        }
      } else if (level > deepest || repetition > maxRepetition) {
        throw Unfit.damaged("a column is nested deeper than its schema");
      } else if (level < deepest) {
        out.writeNull(repetition, definitions[level]);
      } else {
        writeValue(out, type, repetition, definitions[deepest]);
      }
    }

    private void writeValue(ColumnWriter out, PrimitiveTypeName type, int repetition, int level) {
      switch (sourceType) {
        case BOOLEAN -> out.write(in.getBoolean(), repetition, level);
        case INT64 -> out.write(in.getLong(), repetition, level);
        case DOUBLE -> out.write(in.getDouble(), repetition, level);
        case INT32 -> {
          if (type == INT64) {
            out.write((long) in.getInteger(), repetition, level);
          } else {
            out.write(in.getInteger(), repetition, level);
          }
        }
        case FLOAT -> {
          if (type == DOUBLE) {
            out.write((double) in.getFloat(), repetition, level);
          } else {
            out.write(in.getFloat(), repetition, level);
          }
        }
        case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 ->
            out.write(borrowed(in.getBinary()), repetition, level);
      }
    }

    /** Makes dictionaries and statistics copy a value, or each would keep its whole page alive. */
    @SuppressWarnings("ByteBufferBackingArray") // every page is decompressed into an array
    private static Binary borrowed(Binary value) {
      ByteBuffer bytes = value.toByteBuffer();
      return Binary.fromReusedByteArray(
          bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }
  }
}
