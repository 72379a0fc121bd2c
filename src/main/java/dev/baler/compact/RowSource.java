package dev.baler.compact;

import com.google.common.collect.ImmutableList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.Page;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.jspecify.annotations.Nullable;

/** One row group of an input, and how far it has been read. */
final class RowSource {
  /** For all the columns together, where the file is too large to be held. */
  private static final int BUFFER_BYTES = 32 << 20;

  private static final PrimitiveConverter UNUSED = new PrimitiveConverter() {};

  final Input input;
  final Content content;
  final Footer footer;
  final RowGroup group;
  final long rawBytes;
  private final Mapping mapping;
  private final @Nullable ColumnFeed[] feeds;
  private @Nullable List<List<Page>> loaded;

  /** The rows that have not been given to a merged file. */
  long rowsLeft;

  /** An input's columns, and the origin among them of each column of the merged file. */
  record Mapping(List<ColumnDescriptor> columns, List<Origin> origins) {}

  RowSource(Input input, Content content, Footer footer, RowGroup group, Mapping mapping) {
    this.input = input;
    this.content = content;
    this.footer = footer;
    this.group = group;
    this.mapping = mapping;
    this.rawBytes = Footer.rawBytes(group);
    this.rowsLeft = group.getNum_rows();
    this.feeds = new ColumnFeed[mapping.origins().size()];
    requireColumns(mapping.columns());
  }

  private void requireColumns(List<ColumnDescriptor> columns) {
    boolean same = columns.size() == group.getColumnsSize();
    for (int i = 0; same && i < columns.size(); i++) {
      same = Arrays.asList(columns.get(i).getPath()).equals(chunk(i).getPath_in_schema());
    }
    if (!same) {
      throw Unfit.damaged("its row groups and its schema have different columns");
    }
  }

  /** Decompresses every page now, which finds most damage before a row has been written. */
  void load() {
    List<List<Page>> pages = new ArrayList<>();
    for (int leaf = 0; leaf < group.getColumnsSize(); leaf++) {
      pages.add(ImmutableList.copyOf(new Pages(content, chunk(leaf), BUFFER_BYTES)));
    }
    loaded = pages;
  }

  long storedBytes() {
    return group.getColumns().stream()
        .map(ColumnChunk::getMeta_data)
        .mapToLong(ColumnMetaData::getTotal_compressed_size)
        .sum();
  }

  ColumnMetaData chunk(int leaf) {
    return group.getColumns().get(leaf).getMeta_data();
  }

  /** Gives the next rows of one column. Different columns may be given on different threads. */
  void feed(int column, long rows, ColumnBuffer out) {
    ColumnFeed feed = feeds[column];
    if (feed == null) {
      feed = open(mapping.origins().get(column));
    }
    feed.write(rows, out);
    feeds[column] = feed.isFinished() ? null : feed;
  }

  private ColumnFeed open(Origin origin) {
    long rows = group.getNum_rows();
    return switch (origin.kind()) {
      case PATH -> new ColumnFeed.Constant(input.key(), 1, rows);
      case NULLS -> new ColumnFeed.Constant(null, origin.definitions().get(0), rows);
      case VALUES, NULLS_BESIDE ->
          new ColumnFeed.Copy(
              origin, reader(origin.leaf()), chunk(origin.leaf()).getNum_values(), rows);
    };
  }

  private ColumnReader reader(int leaf) {
    int blockBytes = Math.max(BUFFER_BYTES / Math.max(feeds.length, 8), 4 << 10);
    Iterator<Page> pages =
        loaded != null ? loaded.get(leaf).iterator() : new Pages(content, chunk(leaf), blockBytes);
    return new ColumnReaderImpl(
        mapping.columns().get(leaf),
        Pages.reader(pages, chunk(leaf).getNum_values()),
        UNUSED,
        null);
  }
}
