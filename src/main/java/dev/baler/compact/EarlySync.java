package dev.baler.compact;

import dev.baler.store.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Sends a large file to the disk while it is still being made. Staging syncs it all the same, but
 * then has little to wait for.
 */
final class EarlySync {
  private static final long LEAST_BYTES = 16 << 20;

  private final Path path;
  private final Workers workers;
  private CompletableFuture<@Nullable Void> syncs = CompletableFuture.completedFuture(null);
  private long syncedBytes;

  EarlySync(Path path, Workers workers) {
    this.path = path;
    this.workers = workers;
  }

  void grownTo(long sizeBytes) {
    if (workers.local && sizeBytes - syncedBytes >= LEAST_BYTES) {
      syncedBytes = sizeBytes;
      syncs = syncs.thenRunAsync(this::sync, workers.io.executor());
    }
  }

  /** Has to pass before the file is staged, since Linux reports a failed write only once. */
  void await() throws IOException {
    try {
      syncs.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UncheckedIOException io ? io.getCause() : new IOException(e);
    }
  }

  private void sync() {
    try {
      Disk.sync(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
