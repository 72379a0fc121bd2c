package dev.baler.compact;

import java.nio.ByteBuffer;
import org.apache.parquet.format.FileMetaData;

/**
 * The footer that a file would have without rows: its schema, its metadata and its writer. Most
 * files of a tree have the same one, byte for byte, so it need not be parsed for each.
 */
record Outline(ByteBuffer bytes) {
  /** Throws {@link Unfit} if it is damaged. */
  @SuppressWarnings("ByteBufferBackingArray") // it wraps a whole array, to be compared by content
  FileMetaData parse() {
    return Footer.parseWhole(bytes.array());
  }
}
