package dev.baler.intake;

import com.google.common.collect.Iterators;
import dev.baler.log.Batch;
import dev.baler.log.Entry;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request's entries until the log has them: the first in memory, and any others in a file. */
final class EntrySpool implements Batch, AutoCloseable {
  private record Extent(long position, int lengthBytes) {}

  private final Scratch scratch;
  private final Room room;
  private final long fileCeilingBytes;
  private final MemoryPool.Claim claim;
  private final List<Entry> inMemory = new ArrayList<>();
  private final List<Extent> inFile = new ArrayList<>();
  private @Nullable ScratchFile file;
  private long sizeBytes;

  /** The file must fit the disk beside the body's, and later beside the log's copy of itself. */
  EntrySpool(Scratch scratch, Room room, long bodyDiskBytes) {
    long diskBytes = scratch.diskLimitBytes();
    this.scratch = scratch;
    this.room = room;
    this.fileCeilingBytes = Math.min(diskBytes - bodyDiskBytes, diskBytes / 2);
    this.claim = scratch.memory().claim();
  }

  void add(Entry entry) {
    byte[] bytes = entry.bytes();
    sizeBytes += bytes.length;
    if (file == null && claim.tryResize(sizeBytes)) {
      inMemory.add(entry);
      return;
    }
    room.requireWorker();
    if (file == null) {
      file = scratch.newFile(fileCeilingBytes);
    }
    inFile.add(new Extent(file.sizeBytes(), bytes.length));
    file.append(bytes, bytes.length);
  }

  @Override
  public long sizeBytes() {
    return sizeBytes;
  }

  @Override
  public Iterator<Entry> iterator() {
    ScratchFile source = file;
    return source == null
        ? inMemory.iterator()
        : Iterators.concat(
            inMemory.iterator(),
            Iterators.transform(inFile.iterator(), extent -> read(source, extent)));
  }

  /** Forgets every entry and frees what they held. The spool can then be filled again. */
  @Override
  public void close() {
    inMemory.clear();
    inFile.clear();
    sizeBytes = 0;
    claim.release();
    if (file != null) {
      file.close();
      file = null;
    }
  }

  private static Entry read(ScratchFile source, Extent extent) {
    byte[] bytes = new byte[extent.lengthBytes()];
    source.readFully(extent.position(), bytes, 0, bytes.length);
    return Entry.of(bytes);
  }
}
