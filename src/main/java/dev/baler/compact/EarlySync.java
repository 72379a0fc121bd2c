package dev.baler.compact;

import dev.baler.store.Disk;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Sends a large file to the disk while it is still being made. Staging syncs it all the same, but
 * then has little to wait for.
 */
final class EarlySync {
  private static final long LEAST_BYTES = 16 << 20;

  private final Path path;
  private final Workers workers;
  private final Background syncs;
  private long syncedBytes;

  EarlySync(Path path, Workers workers) {
    this.path = path;
    this.workers = workers;
    this.syncs = new Background(workers.io.executor());
  }

  void grownTo(long sizeBytes) {
    if (workers.local && sizeBytes - syncedBytes >= LEAST_BYTES) {
      syncedBytes = sizeBytes;
      syncs.add(() -> Disk.sync(path));
    }
  }

  /** Has to pass before the file is staged, since Linux reports a failed write only once. */
  void await() throws IOException {
    syncs.await();
  }
}
