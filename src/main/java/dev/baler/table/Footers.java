package dev.baler.table;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;

/** Describes a Parquet file to Iceberg, from its footer. */
public final class Footers {
  /** The footer's length, and the magic. */
  private static final int TRAILER_BYTES = 8;

  private Footers() {}

  /**
   * A data file with its size, row groups, and the counts and bounds of its columns. The caller
   * adds the path and the partition.
   *
   * @param file a whole file on disk, whose columns have field ids
   */
  public static DataFiles.Builder describe(Path file, PartitionSpec spec, MetricsConfig config)
      throws IOException {
    ParquetMetadata footer = read(file);
    return DataFiles.builder(spec)
        .withFormat(FileFormat.PARQUET)
        .withFileSizeInBytes(Files.size(file))
        .withMetrics(ParquetUtil.footerMetrics(footer, Stream.empty(), config))
        .withSplitOffsets(ParquetUtil.getSplitOffsets(footer));
  }

  private static ParquetMetadata read(Path path) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
      long trailerAt = file.length() - TRAILER_BYTES;
      file.seek(trailerAt);
      byte[] footer = new byte[Integer.reverseBytes(file.readInt())];
      file.seek(trailerAt - footer.length);
      file.readFully(footer);
      return new ParquetMetadataConverter()
          .readParquetMetadata(
              new ByteArrayInputStream(footer), ParquetMetadataConverter.NO_FILTER);
    }
  }
}
