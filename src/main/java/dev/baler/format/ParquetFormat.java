package dev.baler.format;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.baler.format.Element.Repetition;
import dev.baler.schema.Bytes;
import dev.baler.schema.Column;
import dev.baler.settings.FileSettings.Compression;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Parquet with one schema: the parts of a footer that are the same in every file. */
final class ParquetFormat implements FileFormat {
  private static final String MAGIC = "PAR1";

  /** In the form that parquet-java must be able to parse before it trusts string statistics. */
  private static final String CREATED_BY = "baler version 1.0.0";

  /** An all-null chunk: its page, and its entry in the footer but for its path. */
  private static final int EMPTY_CHUNK_BYTES = 88;

  final Element root;
  final int columnCount;
  final Compression compression;
  private final Bytes schema = new Bytes();
  private final long emptyGroupBytes;

  /** There is a field id for each element that takes one, in their order, or there are none. */
  ParquetFormat(List<Column> columns, List<Integer> fieldIds, Compression compression) {
    this.root = Element.root(columns);
    this.compression = compression;
    List<Element> elements = root.flatten();
    this.columnCount =
        (int) elements.stream().filter(e -> e.repetition == Repetition.OPTIONAL).count();
    this.emptyGroupBytes =
        elements.stream()
            .filter(element -> element.children.isEmpty())
            .mapToLong(ParquetFormat::emptyChunkBytes)
            .sum();
    Thrift out = new Thrift(schema).begin().i32(/* version */ 1, 1);
    out.list(/* schema */ 2, Thrift.STRUCT, elements.size());
    Iterator<Integer> ids = fieldIds.iterator();
    for (Element element : elements) {
      element.write(
          out, element.isField() && !fieldIds.isEmpty() ? ids.next() : Element.NO_FIELD_ID);
    }
  }

  private static long emptyChunkBytes(Element leaf) {
    return EMPTY_CHUNK_BYTES + leaf.path.stream().mapToLong(name -> name.length + 1L).sum();
  }

  @Override
  public String extension() {
    return ".parquet";
  }

  @Override
  public long overheadBytes() {
    return schema.size() + emptyGroupBytes;
  }

  /** About what a row group costs, whatever its rows hold. */
  long emptyGroupBytes() {
    return emptyGroupBytes;
  }

  @Override
  public FileBuilder create(Path file, Map<String, String> metadata, Encoder.Bounds bounds)
      throws IOException {
    return new ParquetBuilder(this, file, footerEnd(metadata), bounds);
  }

  @Override
  public byte[] empty(Map<String, String> metadata) {
    Bytes file = new Bytes();
    file.add(magic());
    file.add(schema);
    file.add(counts(0, 0));
    file.add(footerEnd(metadata));
    file.add(trailer(file.size() - MAGIC.length()));
    return file.toArray();
  }

  static byte[] magic() {
    return MAGIC.getBytes(US_ASCII);
  }

  /** A footer is this, {@link #counts}, the row groups, and {@link #footerEnd}. */
  Bytes footerStart() {
    return schema;
  }

  static Bytes counts(long rowCount, int groupCount) {
    Bytes bytes = new Bytes();
    new Thrift(bytes)
        .resumeAfter(/* schema */ 2)
        .i64(/* num_rows */ 3, rowCount)
        .list(/* row_groups */ 4, Thrift.STRUCT, groupCount);
    return bytes;
  }

  private Bytes footerEnd(Map<String, String> metadata) {
    Bytes bytes = new Bytes();
    Thrift out = new Thrift(bytes).resumeAfter(/* row_groups */ 4);
    out.list(/* key_value_metadata */ 5, Thrift.STRUCT, metadata.size());
    metadata.forEach((key, value) -> out.begin().string(1, key).string(2, value).end());
    out.string(/* created_by */ 6, CREATED_BY);
    out.list(/* column_orders */ 7, Thrift.STRUCT, root.leafCount);
    for (int i = 0; i < root.leafCount; i++) {
      out.begin().begin(/* TYPE_ORDER */ 1).end().end();
    }
    out.end();
    return bytes;
  }

  /** What follows the footer. */
  static Bytes trailer(long footerBytes) {
    Bytes bytes = new Bytes();
    bytes.addInt(Math.toIntExact(footerBytes));
    bytes.add(magic());
    return bytes;
  }

  /** Parquet's number for the compression. */
  int codec() {
    return switch (compression) {
      case NONE -> 0;
      case SNAPPY -> 1;
      case GZIP -> 2;
      case ZSTD -> 6;
    };
  }
}
