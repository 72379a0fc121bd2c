package dev.baler.compact;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.baler.compact.Unfit.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;

/**
 * A footer whose numbers add up. It stays in Thrift's form, because converting it to parquet-java's
 * would cost more than decoding a tiny file.
 */
record Footer(FileMetaData stored) {
  private static final String MAGIC = "PAR1";
  private static final String ENCRYPTED_MAGIC = "PARE";
  private static final int TRAILER_BYTES = 8;
  private static final int MAX_BYTES = 64 << 20;

  /** A footer takes many times its size in memory, so larger ones are parsed one at a time. */
  private static final int LARGE_BYTES = 256 << 10;

  /** Whether a file starts as Parquet does, whatever its name. */
  static boolean hasMagic(Content content) {
    String magic = content.sizeBytes() < MAGIC.length() ? "" : magicAt(content, 0);
    return magic.equals(MAGIC) || magic.equals(ENCRYPTED_MAGIC);
  }

  /** Throws {@link Unfit} unless this is a whole Parquet file that can be read. */
  static Footer of(Content content) {
    long trailerAt = content.sizeBytes() - TRAILER_BYTES;
    String magic = trailerAt < MAGIC.length() ? "" : magicAt(content, trailerAt + Integer.BYTES);
    if (magic.equals(ENCRYPTED_MAGIC)) {
      throw new Unfit(Reason.ENCRYPTED);
    }
    if (!magic.equals(MAGIC)) {
      throw hasMagic(content)
          ? new Unfit(Reason.HALF_WRITTEN, "it has no footer")
          : new Unfit(Reason.NOT_PARQUET, content.sizeBytes() == 0 ? "it is empty" : null);
    }
    int length =
        ByteBuffer.wrap(content.read(trailerAt, Integer.BYTES))
            .order(ByteOrder.LITTLE_ENDIAN)
            .getInt();
    if (length <= 0 || length > trailerAt - MAGIC.length()) {
      throw Unfit.damaged("its footer's length is wrong");
    }
    if (length > MAX_BYTES) {
      throw new Unfit(Reason.UNSUPPORTED, "a footer of over 64 MiB");
    }
    if (length < LARGE_BYTES) {
      return parse(content, trailerAt - length, length);
    }
    synchronized (Footer.class) {
      return parse(content, trailerAt - length, length);
    }
  }

  private static Footer parse(Content content, long offset, int length) {
    FileMetaData stored;
    try {
      stored = Util.readFileMetaData(content.stream(offset, length, length), length);
    } catch (IOException | RuntimeException e) {
      Unfit cause = Unfit.from(e);
      throw cause.reason == Reason.DAMAGED ? Unfit.damaged("its footer cannot be parsed") : cause;
    }
    if (stored.isSetEncryption_algorithm()) {
      throw new Unfit(Reason.ENCRYPTED);
    }
    long rows = 0;
    for (RowGroup group : stored.getRow_groups()) {
      if (group.getNum_rows() < 0) {
        throw Unfit.damaged("a row group has a negative size");
      }
      rows += group.getNum_rows();
      group.getColumns().forEach(chunk -> check(chunk, group.getNum_rows(), offset));
    }
    if (rows != stored.getNum_rows()) {
      throw Unfit.damaged("its footer's row counts disagree");
    }
    return new Footer(stored);
  }

  private static void check(ColumnChunk chunk, long rows, long dataEnd) {
    ColumnMetaData about = chunk.getMeta_data();
    if (about == null || (chunk.isSetFile_path() && !chunk.getFile_path().isEmpty())) {
      throw new Unfit(Reason.UNSUPPORTED, "its columns are in other files");
    }
    if (rows == 0 && about.getNum_values() == 0) {
      return;
    }
    long length = about.getTotal_compressed_size();
    if (rows == 0
        || startOf(about) < MAGIC.length()
        || length <= 0
        || length > dataEnd - startOf(about)) {
      throw Unfit.damaged("its footer does not fit its data");
    }
  }

  /** Some writers give 0 as the offset of a dictionary that they have not written. */
  static long startOf(ColumnMetaData chunk) {
    long dictionary = chunk.getDictionary_page_offset();
    long data = chunk.getData_page_offset();
    return dictionary > 0 && dictionary < data ? dictionary : data;
  }

  private static String magicAt(Content content, long offset) {
    return new String(content.read(offset, MAGIC.length()), ISO_8859_1);
  }

  /** The size of a row group's pages once they are decompressed. */
  static long rawBytes(RowGroup group) {
    long bytes = 0;
    for (ColumnChunk chunk : group.getColumns()) {
      ColumnMetaData about = chunk.getMeta_data();
      bytes += Math.max(about.getTotal_uncompressed_size(), about.getTotal_compressed_size());
    }
    return bytes;
  }

  long rawBytes() {
    return stored.getRow_groups().stream().mapToLong(Footer::rawBytes).sum();
  }

  long rows() {
    return stored.getNum_rows();
  }

  /** That of the first column, which is nearly always that of all. */
  CompressionCodec codec() {
    return stored.getRow_groups().stream()
        .flatMap(group -> group.getColumns().stream().limit(1))
        .map(chunk -> chunk.getMeta_data().getCodec())
        .findFirst()
        .orElse(CompressionCodec.UNCOMPRESSED);
  }

  Map<String, String> metadata() {
    Map<String, String> metadata = new HashMap<>();
    if (stored.isSetKey_value_metadata()) {
      stored
          .getKey_value_metadata()
          .forEach(pair -> metadata.put(pair.getKey(), Objects.toString(pair.getValue(), "")));
    }
    return metadata;
  }
}
