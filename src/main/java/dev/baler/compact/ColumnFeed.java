package dev.baler.compact;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.schema.Bytes;
import org.jspecify.annotations.Nullable;

/** Fills one column of a merged file with the rows of one source row group, some at a time. */
abstract sealed class ColumnFeed {
  private long rowsLeft;

  ColumnFeed(long rows) {
    this.rowsLeft = rows;
  }

  final void write(long rows, ColumnBuffer out) {
    rowsLeft -= rows;
    writeRows(rows, out);
  }

  final boolean isFinished() {
    return rowsLeft == 0;
  }

  abstract void writeRows(long rows, ColumnBuffer out);

  static final class Nulls extends ColumnFeed {
    private final int definition;

    Nulls(int definition, long rows) {
      super(rows);
      this.definition = definition;
    }

    @Override
    void writeRows(long rows, ColumnBuffer out) {
      for (long left = rows; left > 0; ) {
        int count = out.beginRows(left);
        out.addLevels(count, 0, definition);
        left -= count;
      }
    }
  }

  /** The same text in every row of an optional top-level column. */
  static final class Text extends ColumnFeed {
    private final Bytes value = new Bytes();

    Text(String text, long rows) {
      super(rows);
      byte[] utf8 = text.getBytes(UTF_8);
      value.addInt(utf8.length);
      value.add(utf8);
    }

    @Override
    void writeRows(long rows, ColumnBuffer out) {
      for (long row = 0; row < rows; row++) {
        out.beginRows(1);
        out.addLevels(1, 0, 1);
        out.addValues(1, value.array(), 0, value.size());
      }
    }
  }

  /** Numbers the rows that have no value in an optional top-level column of longs. */
  static final class Numbers extends ColumnFeed {
    private final @Nullable ChunkReader stored;
    private final int storedDefinition;
    private final long step;
    private final Bytes value = new Bytes();
    private long next;

    Numbers(@Nullable ChunkReader stored, int storedDefinition, long first, long step, long rows) {
      super(rows);
      this.stored = stored;
      this.storedDefinition = storedDefinition;
      this.next = first;
      this.step = step;
    }

    @Override
    void writeRows(long rows, ColumnBuffer out) {
      for (long row = 0; row < rows; row++, next += step) {
        if (stored != null && !stored.next()) {
          throw miscounted();
        }
        out.beginRows(1);
        out.addLevels(1, 0, 1);
        if (stored != null && stored.definition == storedDefinition) {
          stored.copyValues(1, out);
        } else {
          value.clear();
          value.addLong(next);
          out.addValues(1, value.array(), 0, value.size());
        }
      }
    }
  }

  /** Reads a column, and fails unless it has exactly the rows that its footer gives. */
  static final class Copy extends ColumnFeed {
    private final ChunkReader in;
    private final boolean hasValues;
    private final int[] definitions;
    private final int maxRepetition;
    private boolean hasEntry;

    Copy(Origin origin, ChunkReader in, long rows) {
      super(rows);
      this.in = in;
      this.hasValues = origin.kind() == Origin.Kind.VALUES;
      this.definitions = origin.definitions().toArray();
      this.maxRepetition = origin.maxRepetition();
      this.hasEntry = in.next();
      if (in.repetition != 0) {
        throw Unfit.damaged("a column starts in the middle of a row");
      }
    }

    @Override
    void writeRows(long rows, ColumnBuffer out) {
      long left = rows;
      for (; hasEntry && (left > 0 || in.repetition != 0); hasEntry = in.next()) {
        int count = 1;
        if (in.repetition == 0) {
          count = out.beginRows(Math.min(left, in.alike()));
          in.skipAlike(count - 1);
          left -= count;
        }
        writeEntries(count, in.repetition, in.definition, out);
      }
      if (left > 0 || hasEntry == isFinished()) {
        throw miscounted();
      }
    }

    private void writeEntries(int count, int repetition, int level, ColumnBuffer out) {
      int deepest = definitions.length - 1;
      if (!hasValues) {
        if (repetition <= maxRepetition) {
          out.addLevels(count, repetition, definitions[Math.min(level, deepest)]);
        }
      } else if (level > deepest || repetition > maxRepetition) {
        throw Unfit.damaged("a column is nested deeper than its schema");
      } else {
        out.addLevels(count, repetition, definitions[level]);
        if (level == deepest) {
          in.copyValues(count, out);
        }
      }
    }
  }

  private static Unfit miscounted() {
    return Unfit.damaged("a column does not have the number of rows that its footer gives");
  }
}
