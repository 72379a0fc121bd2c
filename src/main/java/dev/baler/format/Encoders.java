package dev.baler.format;

import dev.baler.schema.Cells;
import dev.baler.schema.Column;
import dev.baler.schema.Columns;
import dev.baler.schema.Placer;
import dev.baler.schema.Table;
import dev.baler.settings.FileSettings;
import dev.baler.settings.Limits;
import dev.baler.settings.StreamSettings;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Makes encoders. That costs time for each column, so keep one while its columns are current. */
public final class Encoders {
  private Encoders() {}

  /**
   * An encoder of events, whose rows are JSON objects, as they are, packed or marked.
   *
   * @param footer the metadata of every file
   */
  public static Encoder forEvents(
      String stream,
      StreamSettings settings,
      Limits limits,
      Columns columns,
      Map<String, String> footer) {
    return forEvents(stream, settings, limits, columns, List.of(), footer);
  }

  /** The same for an Iceberg table, with the ids of all the file's fields, depth first. */
  public static Encoder forEvents(
      String stream,
      StreamSettings settings,
      Limits limits,
      Columns columns,
      List<Integer> fieldIds,
      Map<String, String> footer) {
    Table table = new Table(stream, settings, limits, columns);
    FileSettings files = settings.files();
    FileFormat format =
        switch (files.format()) {
          case PARQUET -> new ParquetFormat(table.columns(), fieldIds, files.compression());
          case AVRO -> new AvroFormat(table.columns(), files.compression());
        };
    return new SizedEncoder(format, footer, cells -> new EventWriter(table, cells));
  }

  /** An encoder of {@link RejectedRow}s, always to Parquet. */
  public static Encoder forRejected(FileSettings files, Map<String, String> footer) {
    FileFormat format = new ParquetFormat(RejectedRow.COLUMNS, List.of(), files.compression());
    return new SizedEncoder(format, footer, cells -> rows -> RejectedRow.write(rows, cells));
  }

  /**
   * An encoder of rows that are already in columns, always to Parquet. Only {@link Rows#next} is
   * asked of its rows.
   *
   * @param columns all of the file's, Baler's own too
   * @param row gives the cells of the row that the cursor is on
   */
  public static Encoder forCells(
      List<Column> columns, FileSettings files, Map<String, String> footer, Consumer<Cells> row) {
    return forCells(columns, List.of(), files, footer, row);
  }

  /** The same for an Iceberg table, with the ids of the file's fields, depth first. */
  public static Encoder forCells(
      List<Column> columns,
      List<Integer> fieldIds,
      FileSettings files,
      Map<String, String> footer,
      Consumer<Cells> row) {
    FileFormat format = new ParquetFormat(columns, fieldIds, files.compression());
    return new SizedEncoder(format, footer, cells -> rows -> row.accept(cells));
  }

  private static final class EventWriter implements RowWriter {
    private final Placer placer;

    EventWriter(Table table, Cells cells) {
      placer = new Placer(table, cells);
    }

    @Override
    public void write(Rows rows) {
      placer.read(rows.legend());
      placer.place(
          rows.bytes(), rows.offset(), rows.length(), rows.timeMicros(), rows.receivedMicros());
    }

    @Override
    public void countRow() {
      placer.countRow();
    }

    @Override
    public Map<String, Long> siblings() {
      return placer.siblings();
    }

    @Override
    public Map<String, Long> rescued() {
      return placer.rescued();
    }
  }
}
