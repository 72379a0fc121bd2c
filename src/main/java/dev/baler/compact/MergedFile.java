package dev.baler.compact;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.SeekableInputStream;

/**
 * One local file being written from the rows of inputs. After any failure it can only be closed.
 */
final class MergedFile implements AutoCloseable {

  private static final long GROUP_ROWS = 1 << 22;

  /** A column chunk's entry in the footer, but for its path. */
  private static final int CHUNK_FOOTER_BYTES = 110;

  /** The next rows of a source. */
  record Slice(RowSource source, long rows) {}

  final EarlySync earlySync;

  private final Path path;
  private final Recipe recipe;
  private final Workers.Pool cpu;
  private final List<ColumnDescriptor> columns;
  private final ParquetFileWriter out;
  private final long groupFooterBytes;
  private final long groupBytes;

  /** For the open pages of all columns together, and again for their dictionaries. */
  private final long openBytes;

  private List<ColumnBuffer> buffers = List.of();
  private long bufferedRows;
  private long bufferedBytes;
  private long footerBytes;
  private long rows;

  MergedFile(Path path, Recipe recipe, Bench bench) throws IOException {
    this.path = path;
    this.earlySync = new EarlySync(path, bench.workers());
    this.recipe = recipe;
    this.cpu = bench.workers().cpu;
    this.groupBytes = bench.limits().groupBytes();
    this.openBytes = groupBytes / 6;
    this.columns = recipe.schema().getColumns();
    this.groupFooterBytes = groupFooterBytes(recipe);
    this.footerBytes = groupFooterBytes / 4 + recipe.metadata().toString().length();
    this.out = start(path, recipe);
  }

  /** About what each row group adds to the footer. */
  static long groupFooterBytes(Recipe recipe) {
    return recipe.schema().getPaths().stream()
        .mapToLong(path -> CHUNK_FOOTER_BYTES + String.join(".", path).length())
        .sum();
  }

  /** A valid file with no rows, whose size no merged file has. */
  static byte[] blocker(Path path, Recipe recipe) throws IOException {
    Map<String, String> metadata = new HashMap<>(recipe.metadata());
    metadata.put(Marks.BLOCKER, "true");
    try (ParquetFileWriter empty = start(path, recipe)) {
      empty.end(metadata);
      recipe.annotations().apply(path, recipe);
      return Files.readAllBytes(path);
    } finally {
      Files.deleteIfExists(path);
    }
  }

  private static ParquetFileWriter start(Path path, Recipe recipe) throws IOException {
    ParquetFileWriter out =
        new ParquetFileWriter(
            new BufferedFile(path),
            recipe.schema(),
            ParquetFileWriter.Mode.CREATE,
            0,
            0,
            null,
            ParquetProperties.builder()
                .withStatisticsTruncateLength(ChunkPages.BOUND_BYTES)
                .build());
    out.start();
    return out;
  }

  long rows() {
    return rows;
  }

  /** The size if it were finished now: close after a {@link #flush}, and otherwise too high. */
  long boundBytes() throws IOException {
    return out.getPos() + footerBytes + (bufferedRows == 0 ? 0 : bufferedBytes + groupFooterBytes);
  }

  /** Encodes rows again, a column at a time. Throws {@link Spoiled} if an input is at fault. */
  void write(List<Slice> slices) throws IOException {
    if (buffers.isEmpty()) {
      ColumnBuffer.Room room =
          new ColumnBuffer.Room(
              shareOf(Math.min(openBytes, recipe.targetBytes() / 16)), shareOf(openBytes));
      buffers =
          columns.stream()
              .map(column -> new ColumnBuffer(recipe.schema(), column, recipe.codec(), room))
              .toList();
    }
    shareSpareRoom();
    cpu.forEachIndex(columns.size(), column -> slices.forEach(slice -> feed(slice, column)));
    long added = slices.stream().mapToLong(Slice::rows).sum();
    rows += added;
    bufferedRows += added;
    bufferedBytes = buffers.stream().mapToLong(ColumnBuffer::boundBytes).sum();
    if (bufferedBytes >= groupBytes || bufferedRows >= GROUP_ROWS) {
      flush();
    }
  }

  private void shareSpareRoom() {
    long spareBytes = openBytes - buffers.stream().mapToLong(ColumnBuffer::dictionaryBytes).sum();
    buffers.forEach(buffer -> buffer.offer(spareBytes / buffers.size()));
  }

  private int shareOf(long bytes) {
    return (int) Math.max(8 << 10, Math.min(1 << 20, bytes / columns.size()));
  }

  private void feed(Slice slice, int column) {
    try {
      slice.source().feed(column, slice.rows(), buffers.get(column));
    } catch (RuntimeException e) {
      throw new Spoiled(slice.source().input, Unfit.from(e));
    }
  }

  /** Adds a whole row group of the same schema as it is stored, having checked its pages. */
  void copy(RowSource source, BlockMetaData block) throws IOException {
    flush();
    out.startBlock(block.getRowCount());
    for (int i = 0; i < columns.size(); i++) {
      ColumnChunkMetaData chunk = block.getColumns().get(i);
      int length = Math.toIntExact(chunk.getTotalSize());
      Content held;
      try {
        held = source.content.holding(chunk.getStartingPos(), length);
        Pages.check(held, source.chunk(i), length);
      } catch (Unfit e) {
        throw new Spoiled(source.input, e);
      }
      SeekableInputStream in = seekable(held.cursor(chunk.getStartingPos(), length, length));
      out.appendColumnChunk(columns.get(i), in, chunk, null, null, null);
    }
    endGroup();
    rows += block.getRowCount();
  }

  private static SeekableInputStream seekable(Cursor stream) {
    return new DelegatingSeekableInputStream(stream) {
      @Override
      public long getPos() {
        return stream.position();
      }

      @Override
      public void seek(long position) {
        stream.seek(position);
      }
    };
  }

  /** Ends the row group in progress, if there is one. */
  void flush() throws IOException {
    if (bufferedRows == 0) {
      return;
    }
    cpu.forEach(buffers, ColumnBuffer::seal);
    out.startBlock(bufferedRows);
    for (ColumnBuffer buffer : buffers) {
      buffer.pages.writeTo(out);
      footerBytes += buffer.pages.indexBytes();
    }
    endGroup();
    buffers = List.of();
    bufferedRows = 0;
  }

  private void endGroup() throws IOException {
    out.endBlock();
    footerBytes += groupFooterBytes;
    earlySync.grownTo(out.getPos());
  }

  /** Completes the file, which lasts until this is closed. */
  Path finish() throws IOException {
    flush();
    out.end(recipe.metadata());
    recipe.annotations().apply(path, recipe);
    return path;
  }

  @Override
  public void close() throws IOException {
    try {
      out.close();
    } finally {
      Files.deleteIfExists(path);
    }
  }
}
