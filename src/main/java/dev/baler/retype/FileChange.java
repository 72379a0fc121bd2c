package dev.baler.retype;

import com.google.common.collect.Maps;
import dev.baler.compact.ParquetInput;
import dev.baler.compact.Scratch;
import dev.baler.format.Encoder;
import dev.baler.format.Encoders;
import dev.baler.format.Steps;
import dev.baler.schema.Cells;
import dev.baler.schema.Column;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites one file as one file, with the same rows in the same order. Its methods throw {@link
 * ParquetInput.Unreadable} or {@link IllegalArgumentException} if the file is at fault.
 */
final class FileChange {
  /** What the encoder may hold, which is also the size of the row groups. */
  static final long ENCODER_BYTES = 64L << 20;

  private static final int ROWS_PER_REPORT = 4096;

  private final Change change;
  private final ParquetInput input;
  private final List<Column> columns;

  /** The columns are the file's own, in its order. */
  FileChange(Change change, ParquetInput input, List<Column> stored) {
    this.change = change;
    this.input = input;
    this.columns = change.keyed(stored);
  }

  /** Whether it has an old column, or else a rescued value that the new one takes. */
  boolean isNeeded() {
    return change.hasOldColumn(columns) || rehearse(1).converted > 0;
  }

  /** What {@link #write} would count. */
  Counts rehearse() {
    return rehearse(Long.MAX_VALUE);
  }

  /**
   * Writes the new file, and fails unless it has every row.
   *
   * @param progress hears of the input's bytes as they are done
   */
  Counts write(Path file, LongConsumer progress) {
    Counts counts = newCounts();
    Cursor cursor = new Cursor(counts, progress);
    RowCells cells = new RowCells(change.rewritten(columns));
    Encoder.Encoded encoded;
    try {
      encoded =
          encoder(out -> cells.write(Objects.requireNonNull(cursor.row), out))
              .encode(
                  new Steps(cursor),
                  new Encoder.Bounds(Long.MAX_VALUE, Long.MAX_VALUE, ENCODER_BYTES),
                  file);
    } catch (IOException e) {
      throw Scratch.failure(file, e);
    }
    if (encoded.rowCount() != input.rows()) {
      throw new IllegalArgumentException(
          "its footer gives %d rows, but %d were written"
              .formatted(input.rows(), encoded.rowCount()));
    }
    return counts;
  }

  /** A file with the new columns and no rows. */
  byte[] empty() {
    return encoder(cells -> {}).empty(0);
  }

  private Encoder encoder(Consumer<Cells> row) {
    return Encoders.forCells(
        change.rewritten(columns),
        change.settings().files(),
        Maps.filterKeys(input.metadata(), key -> key.startsWith("baler.")),
        row);
  }

  /** Reads only the columns that can hold the field. */
  private Counts rehearse(long untilConverted) {
    Counts counts = newCounts();
    RowChange rowChange = new RowChange(change, columns, counts);
    RowReader reader =
        new RowReader(
            input,
            columns,
            column -> column.name().equals(Change.RESCUED) || column.key().equals(change.key(0)));
    for (Members row = reader.next();
        row != null && counts.converted < untilConverted;
        row = reader.next()) {
      rowChange.apply(row);
    }
    return counts;
  }

  private Counts newCounts() {
    Counts counts = new Counts();
    counts.files = 1;
    counts.rows = input.rows();
    return counts;
  }

  /** The changed rows. */
  private final class Cursor implements BooleanSupplier {
    private final RowReader reader = new RowReader(input, columns, column -> true);
    private final RowChange rowChange;
    private final LongConsumer progress;
    private @Nullable Members row;
    private long rowCount;
    private long reportedBytes;

    Cursor(Counts counts, LongConsumer progress) {
      this.rowChange = new RowChange(change, columns, counts);
      this.progress = progress;
    }

    @Override
    public boolean getAsBoolean() {
      row = reader.next();
      if (row == null || ++rowCount % ROWS_PER_REPORT == 0) {
        long doneBytes = (long) (input.file().sizeBytes() * ((double) rowCount / input.rows()));
        progress.accept(doneBytes - reportedBytes);
        reportedBytes = doneBytes;
      }
      if (row != null) {
        rowChange.apply(row);
      }
      return row != null;
    }
  }
}
