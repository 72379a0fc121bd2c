package dev.baler.compact;

import dev.baler.compact.Unfit.Reason;
import dev.baler.store.Ranges;
import dev.baler.store.Store.Listed;
import dev.baler.store.StoreException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** A file's bytes: one stretch of them in memory, and the rest fetched when they are asked for. */
final class Content {
  /** Enough for most footers, and for the whole of most small files. */
  static final int TAIL_BYTES = 128 << 10;

  private final Ranges store;
  private final Listed file;
  private final long heldFrom;
  private final byte[] held;

  private Content(Ranges store, Listed file, long heldFrom, byte[] held) {
    this.store = store;
    this.file = file;
    this.heldFrom = heldFrom;
    this.held = held;
  }

  /** Fetches all of a file of up to {@code wholeBytes}, and only the tail of a larger one. */
  static Content open(Ranges store, Listed file, int wholeBytes) {
    int length =
        (int)
            (file.sizeBytes() <= Math.max(wholeBytes, TAIL_BYTES) ? file.sizeBytes() : TAIL_BYTES);
    long offset = file.sizeBytes() - length;
    // Asking for one byte too many shows whether the file has grown.
    return new Content(store, file, offset, fetch(store, file, offset, length + 1, length));
  }

  static Content of(Ranges store, Listed file, byte[] whole) {
    return new Content(store, file, 0, whole);
  }

  static Content unread(Ranges store, Listed file) {
    return new Content(store, file, 0, new byte[0]);
  }

  long sizeBytes() {
    return file.sizeBytes();
  }

  /** Tells a file from another of its size. Only for content that holds its tail. */
  int fingerprint() {
    int length = Math.min(held.length, TAIL_BYTES);
    CRC32C crc = new CRC32C();
    crc.update(held, held.length - length, length);
    return (int) crc.getValue();
  }

  /** The same file, with this stretch in memory. */
  Content holding(long offset, int length) {
    return holds(offset, length) ? this : new Content(store, file, offset, read(offset, length));
  }

  byte[] read(long offset, int length) {
    if (!holds(offset, length)) {
      return fetch(store, file, offset, length, length);
    }
    int from = (int) (offset - heldFrom);
    return Arrays.copyOfRange(held, from, from + length);
  }

  Stream stream(long offset, long length, int blockBytes) {
    return new Stream(offset, offset + length, blockBytes);
  }

  private boolean holds(long offset, long length) {
    return offset >= heldFrom && offset + length <= heldFrom + held.length;
  }

  private static byte[] fetch(Ranges store, Listed file, long offset, int asked, int expected) {
    byte[] bytes;
    try {
      bytes =
          Retry.get(() -> store.readRange(file.key(), offset, asked))
              .orElseThrow(() -> new Unfit(Reason.GONE));
    } catch (StoreException e) {
      if (e.fault() == StoreException.Fault.UNAVAILABLE) {
        throw e;
      }
      throw new Unfit(Reason.REFUSED, "check its permissions and its storage class");
    }
    if (bytes.length != expected) {
      throw new Unfit(Reason.CHANGED, "it is being written");
    }
    return bytes;
  }

  /** Not synchronized, unlike the JDK's streams over arrays: Thrift reads a byte at a time. */
  final class Stream extends InputStream {
    private final long end;
    private final int blockBytes;
    private byte[] block = held;
    private long blockFrom = heldFrom;
    long position;

    private Stream(long position, long end, int blockBytes) {
      this.position = position;
      this.end = end;
      this.blockBytes = blockBytes;
    }

    long remaining() {
      return end - position;
    }

    @Override
    public int read() {
      if (position >= end) {
        return -1;
      }
      int at = locate();
      position++;
      return block[at] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
      if (position >= end) {
        return length == 0 ? 0 : -1;
      }
      int at = locate();
      int count = (int) Math.min(Math.min(length, block.length - at), remaining());
      System.arraycopy(block, at, into, offset, count);
      position += count;
      return count;
    }

    private int locate() {
      if (position < blockFrom || position >= blockFrom + block.length) {
        block = Content.this.read(position, (int) Math.min(blockBytes, remaining()));
        blockFrom = position;
      }
      return (int) (position - blockFrom);
    }
  }
}
