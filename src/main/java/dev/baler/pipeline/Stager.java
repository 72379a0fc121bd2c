package dev.baler.pipeline;

import dev.baler.buffer.Scratch;
import dev.baler.pipeline.Trouble.Step;
import dev.baler.store.Store;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/** Uploads encoded files to where no reader looks, trying until it works or they are withdrawn. */
final class Stager {
  private static final int MAX_UPLOADS = 16;

  /** Bounds a manifest, and the memory that waits for one. */
  private static final int MAX_STAGED = 5_000;

  /** The same where each file carries the metrics of its columns. */
  private static final int MAX_STAGED_ENTRIES = 500;

  private record Upload(Bale bale, Path file) {}

  private final Workshop shop;
  private final Deque<Upload> queue = new ArrayDeque<>();
  private int uploading;

  Stager(Workshop shop) {
    this.shop = shop;
  }

  boolean hasRoom() {
    int most = shop.blueprint().iceberg() == null ? MAX_STAGED : MAX_STAGED_ENTRIES;
    return queue.size() + uploading < MAX_UPLOADS && shop.bales().staged().size() < most;
  }

  /** Takes over a scratch file. */
  void add(Bale bale, Path file) {
    shop.bales().add(bale);
    shop.disk().take(bale.encoded().sizeBytes());
    queue.add(new Upload(bale, file));
  }

  void advance() {
    while (!queue.isEmpty() && shop.trouble().mayTry(Step.STAGING)) {
      start(queue.remove());
    }
    if (queue.isEmpty() && uploading == 0) {
      shop.trouble().succeeded(Step.STAGING);
    }
  }

  private void start(Upload upload) {
    Bale bale = upload.bale();
    if (!shop.bales().awaitsStaging(bale)) {
      release(upload);
      return;
    }
    uploading++;
    shop.loop()
        .offload(
            shop.plant().io(),
            () -> stage(upload),
            staged -> finish(upload, staged),
            failure -> fail(upload, failure));
  }

  /** Runs off the loop. No reader of an Iceberg table looks at a file that it does not list. */
  private Store.Staged stage(Upload upload) {
    Store store = shop.lake().store(upload.bale().area());
    Store.Staged staged = store.stage(upload.bale().key(), upload.file());
    if (upload.bale().entry() != null) {
      store.publish(staged);
    }
    return staged;
  }

  private void finish(Upload upload, Store.Staged staged) {
    uploading--;
    release(upload);
    if (queue.isEmpty()) {
      shop.trouble().succeeded(Step.STAGING);
    }
    if (shop.bales().awaitsStaging(upload.bale())) {
      shop.bales().staged(upload.bale(), staged);
    } else {
      shop.discard(new Bales.Staged(upload.bale(), staged));
    }
  }

  private void fail(Upload upload, Throwable failure) {
    uploading--;
    queue.add(upload);
    if (!Files.isReadable(upload.file()) && shop.bales().awaitsStaging(upload.bale())) {
      shop.startOver(upload.bale().claimIds());
    }
    shop.tally().commitFailed();
    shop.trouble().failed(Step.STAGING, failure);
  }

  private void release(Upload upload) {
    Scratch.delete(upload.file());
    shop.disk().give(upload.bale().encoded().sizeBytes());
  }
}
