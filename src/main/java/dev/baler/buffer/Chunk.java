package dev.baler.buffer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A run of one accumulator's rows, in memory or spilled. Once it is sealed, another thread may call
 * {@link #open}; all else belongs to the stream's own thread.
 */
final class Chunk {
  static final int FULL_BYTES = 128 << 10;

  /** About what a chunk's own objects, and each share's, take of the heap. */
  private static final int OVERHEAD_BYTES = 160;

  private static final int SHARE_BYTES = 80;

  /** One owner's rows in a chunk. Rows whose owner has no share here are dead. */
  static final class Share {
    final int owner;
    final Mark first;
    int rows;
    long bytes;

    private Share(Row row) {
      this.owner = row.owner;
      this.first = new Mark(row.offset, row.receivedMicros, row.readNanos);
    }
  }

  /** In the order of their first rows. */
  final List<Share> shares = new ArrayList<>(1);

  private volatile @Nullable ByteBuffer rows;
  private volatile Spill.@Nullable Extent extent;
  private boolean sealed;

  Chunk(int capacity) {
    rows = ByteBuffer.allocate(capacity);
  }

  boolean takes(Row row) {
    return !sealed && inMemoryBytes() + row.storedBytes() <= FULL_BYTES;
  }

  void add(Row row) {
    ByteBuffer buffer = Objects.requireNonNull(rows);
    if (buffer.remaining() < row.storedBytes()) {
      int needed = buffer.position() + row.storedBytes();
      int doubled = Math.min(FULL_BYTES, 2 * buffer.capacity());
      buffer = ByteBuffer.allocate(Math.max(needed, doubled)).put(buffer.flip());
      rows = buffer;
    }
    row.writeTo(buffer);
    Share share = shareOf(row);
    share.rows++;
    share.bytes += row.storedBytes();
  }

  void seal() {
    sealed = true;
  }

  /** Forgets the rows of some owners, and says whether it had any. */
  boolean drop(IntPredicate owners) {
    return shares.removeIf(share -> owners.test(share.owner));
  }

  int inMemoryBytes() {
    ByteBuffer buffer = rows;
    return buffer == null ? 0 : buffer.position();
  }

  long heapBytes() {
    ByteBuffer buffer = rows;
    return OVERHEAD_BYTES
        + (long) SHARE_BYTES * shares.size()
        + (buffer == null ? 0 : buffer.capacity());
  }

  /** Moves the rows to disk, and says whether they are there now. */
  @SuppressWarnings("ByteBufferBackingArray") // it was allocated here
  boolean spillTo(Spill spill) {
    ByteBuffer buffer = rows;
    if (buffer != null) {
      extent = spill.write(buffer.array(), buffer.position());
      if (extent == null) {
        return false;
      }
      sealed = true;
      rows = null;
    }
    return true;
  }

  void release(Spill spill) {
    Spill.Extent spilled = extent;
    if (spilled != null) {
      spill.release(spilled);
    }
  }

  /** All its rows, dead ones too. */
  ByteBuffer open() throws IOException {
    ByteBuffer buffer = rows;
    return buffer != null
        ? buffer.duplicate().flip()
        : ByteBuffer.wrap(Spill.read(Objects.requireNonNull(extent)));
  }

  private Share shareOf(Row row) {
    for (int i = shares.size() - 1; i >= 0; i--) {
      if (shares.get(i).owner == row.owner) {
        return shares.get(i);
      }
    }
    Share share = new Share(row);
    shares.add(share);
    return share;
  }
}
