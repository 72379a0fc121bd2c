package dev.baler.compact;

import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.parquet.format.FileMetaData;
import org.jspecify.annotations.Nullable;

/**
 * The footer that a file would have without rows: its schema, its metadata and its writer. Most
 * files of a tree have the same one, byte for byte, so it need not be parsed for each.
 */
final class Outline {
  private final byte[] bytes;

  Outline(byte[] bytes) {
    this.bytes = bytes;
  }

  int sizeBytes() {
    return bytes.length;
  }

  /** Throws {@link Unfit} if it is damaged. */
  FileMetaData parse() {
    return Footer.parseWhole(bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Outline that && Arrays.equals(bytes, that.bytes);
  }

  /** A checksum, which the processor works out many bytes at a time. */
  @Override
  public int hashCode() {
    CRC32C crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }
}
