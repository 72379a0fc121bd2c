package dev.baler.compact;

import dev.baler.format.Codecs;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.impl.ColumnWriteStoreV1;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.column.values.fallback.FallbackValuesWriter;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** One column of the row group being written. Columns share nothing, so they fill in parallel. */
final class ColumnBuffer {
  /** How much of a value statistics and page indexes keep. */
  static final int BOUND_BYTES = 64;

  /** A page's entries in the offset index and the column index, which come at the file's end. */
  private static final int PAGE_INDEX_BYTES = 40;

  final ColumnWriter writer;
  final PrimitiveTypeName type;
  private final ColumnChunkPageWriteStore pages;
  private final ColumnWriteStore store;
  private @Nullable ValuesWriter dictionary;
  private int pageCount;

  record Limits(int pageBytes, int dictionaryBytes) {}

  ColumnBuffer(MessageType schema, ColumnDescriptor column, CompressionCodec codec, Limits limits) {
    MessageType alone = new MessageType(schema.getName(), only(schema, column.getPath(), 0));
    ParquetProperties properties =
        ParquetProperties.builder()
            .withPageSize(limits.pageBytes())
            .withDictionaryPageSize(limits.dictionaryBytes())
            .withMinRowCountForPageSizeCheck(1)
            .withMaxRowCountForPageSizeCheck(100)
            .withSizeStatisticsEnabled(false)
            .withValuesWriterFactory(new Writers())
            .build();
    this.pages =
        ColumnChunkPageWriteStore.builder()
            .withSchema(alone)
            .withCompressorProvider(unused -> new Compressor(codec))
            .withAllocator(new HeapByteBufferAllocator())
            .withColumnIndexTruncateLength(BOUND_BYTES)
            .withPageWriteChecksumEnabled(true)
            .build();
    this.store = new ColumnWriteStoreV1(alone, pages, properties);
    this.writer = store.getColumnWriter(column);
    this.type = column.getPrimitiveType().getPrimitiveTypeName();
  }

  /** The field on the way to one leaf, without its other leaves. */
  private static Type only(GroupType group, String[] path, int depth) {
    Type field = group.getType(path[depth]);
    return field.isPrimitive()
        ? field
        : new GroupType(
            field.getRepetition(), field.getName(), only(field.asGroupType(), path, depth + 1));
  }

  void endRow() {
    store.endRecord();
  }

  /** A little too high: it takes the open page and the dictionary not to compress. */
  long boundBytes() {
    return store.getBufferedSize()
        + (dictionary == null ? 0 : dictionary.getAllocatedSize())
        + indexBytes();
  }

  long indexBytes() {
    return (long) pageCount
        * (PAGE_INDEX_BYTES + (type == PrimitiveTypeName.BINARY ? BOUND_BYTES / 2 : 0));
  }

  /** Ends the last page and the dictionary. */
  void seal() {
    store.flush();
  }

  void writeTo(ParquetFileWriter file) throws IOException {
    pages.flushToFileWriter(file);
  }

  /** Notes the dictionary, whose size parquet-java leaves out of a column's. */
  private final class Writers extends DefaultV1ValuesWriterFactory {
    @Override
    public ValuesWriter newValuesWriter(ColumnDescriptor column) {
      ValuesWriter values = super.newValuesWriter(column);
      if (values instanceof FallbackValuesWriter<?, ?> either) {
        dictionary = either.initialWriter;
      }
      return values;
    }
  }

  private final class Compressor implements BytesInputCompressor {
    private final CompressionCodec codec;

    Compressor(CompressionCodec codec) {
      this.codec = codec;
    }

    @Override
    @SuppressWarnings("deprecation") // what replaces it is for buffers outside the heap
    public BytesInput compress(BytesInput page) throws IOException {
      pageCount++;
      return BytesInput.from(Codecs.compress(codec, page.toByteArray()));
    }

    @Override
    public CompressionCodecName getCodecName() {
      return CompressionCodecName.fromParquet(codec);
    }

    @Override
    public void release() {}
  }
}
