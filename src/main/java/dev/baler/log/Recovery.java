package dev.baler.log;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.baler.store.Disk;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/**
 * Checks the segments that earlier runs left.
 *
 * <p>Only the newest segment can have been cut short by a crash, and only in its last group of
 * frames, which was never acknowledged. That is cut off. Anything else is damage.
 */
final class Recovery {
  private static final Logger LOG = Logger.getLogger(Recovery.class);

  private Recovery() {}

  /** The segments that hold entries, oldest first, all synced. */
  static List<Segment> recover(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    List<Segment> found;
    try (Stream<Path> files = Files.list(directory)) {
      found = files.sorted().flatMap(file -> Segment.named(file).stream()).toList();
    }
    List<Segment> sound = new ArrayList<>();
    for (int i = 0; i < found.size(); i++) {
      Segment segment = scan(found.get(i));
      if (i > 0) {
        requireNoGap(sound.get(i - 1), segment);
      }
      if (i == found.size() - 1) {
        cutTornTail(segment);
      } else if (segment.sizeBytes() != Files.size(segment.path())) {
        throw segment.damagedAt(segment.sizeBytes());
      }
      sound.add(segment);
    }
    for (Segment segment : sound) {
      if (segment.endOffset() == segment.firstOffset()) {
        Files.delete(segment.path());
      }
    }
    Disk.sync(directory);
    return sound.stream().filter(segment -> segment.endOffset() > segment.firstOffset()).toList();
  }

  /** Measures a segment as far as it is sound. */
  private static Segment scan(Segment named) throws IOException {
    if (!hasHeader(named)) {
      return named;
    }
    Segment segment = named.grown(0, Segment.HEADER_BYTES, 0);
    try (Frames frames = new Frames(segment, Files.size(segment.path()))) {
      byte[] entry;
      while ((entry = frames.entryAt(segment.sizeBytes())) != null) {
        segment =
            segment.grown(1, Frames.HEADER_BYTES + entry.length, Entry.of(entry).eventCount());
      }
    }
    return segment;
  }

  /** The header is synced before any frame is written, so only a file with no more can lack it. */
  private static boolean hasHeader(Segment segment) throws IOException {
    byte[] start;
    try (InputStream in = Files.newInputStream(segment.path())) {
      start = in.readNBytes(Segment.HEADER_BYTES + 1);
    }
    if (start.length <= Segment.HEADER_BYTES) {
      return Arrays.equals(start, Segment.header());
    }
    int version = ByteBuffer.wrap(start).getInt(Segment.MAGIC.length());
    if (!new String(start, US_ASCII).startsWith(Segment.MAGIC) || version < 1) {
      throw segment.damagedAt(0);
    }
    if (version > Segment.VERSION) {
      throw new LogException(
          "the log segment "
              + segment.path()
              + " has format version "
              + version
              + ", which only a newer Baler can read; run that version to drain it");
    }
    return true;
  }

  private static void requireNoGap(Segment before, Segment segment) {
    if (before.source().equals(segment.source()) && before.endOffset() != segment.firstOffset()) {
      throw new LogException(
          "the log lacks entries between "
              + before.path()
              + " and "
              + segment.path()
              + "; restore the missing segment from a copy");
    }
  }

  private static void cutTornTail(Segment segment) throws IOException {
    long fileBytes = Files.size(segment.path());
    try (Frames frames = new Frames(segment, fileBytes)) {
      if (frames.wasSynced(segment.sizeBytes())) {
        throw segment.damagedAt(segment.sizeBytes());
      }
    }
    if (fileBytes > segment.sizeBytes()) {
      LOG.infof(
          "Cutting %d bytes of an unfinished append from %s",
          fileBytes - segment.sizeBytes(), segment.path());
    }
    // Also when nothing is cut: after kill -9, whole frames may be in the page cache alone.
    try (RandomAccessFile file = new RandomAccessFile(segment.path().toFile(), "rw")) {
      file.setLength(segment.sizeBytes());
      file.getFD().sync();
    }
  }
}
