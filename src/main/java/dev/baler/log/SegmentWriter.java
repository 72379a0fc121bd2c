package dev.baler.log;

import dev.baler.store.Disk;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** Appends to one new segment. For one thread at a time. */
final class SegmentWriter {
  private static final int BUFFER_BYTES = 8 << 10;

  private final FileOutputStream file;
  private Segment synced;

  /** Opens the file that {@code empty} names. {@link #append} gives it its header. */
  SegmentWriter(Segment empty) throws IOException {
    this.file = new FileOutputStream(empty.path().toFile(), true);
    this.synced = empty;
  }

  /** The segment as far as it is durable. */
  Segment synced() {
    return synced;
  }

  /** Writes the batches and syncs them. After a failure, only {@link #abandon} may follow. */
  void append(List<Batch> batches) throws IOException {
    Segment written = synced;
    if (written.sizeBytes() == 0) {
      file.write(Segment.header());
      file.getFD().sync();
      Disk.sync(written.path().resolveSibling(""));
      written = written.grown(0, Segment.HEADER_BYTES, 0);
    }
    OutputStream out = new BufferedOutputStream(file, BUFFER_BYTES);
    for (Batch batch : batches) {
      for (Entry entry : batch) {
        byte[] bytes = entry.bytes();
        out.write(Frames.header(written.source(), written.sizeBytes(), synced.sizeBytes(), bytes));
        out.write(bytes);
        written = written.grown(1, Frames.HEADER_BYTES + bytes.length, entry.eventCount());
      }
    }
    out.flush();
    file.getChannel().force(false);
    synced = written;
  }

  /** Durably takes back whatever a failed append left, and closes. May be tried again. */
  void abandon() throws IOException {
    file.close();
    if (synced.sizeBytes() == 0) {
      Disk.delete(synced.path());
      return;
    }
    try (FileOutputStream again = new FileOutputStream(synced.path().toFile(), true)) {
      again.getChannel().truncate(synced.sizeBytes()).force(true);
    }
  }

  void close() throws IOException {
    file.close();
  }
}
