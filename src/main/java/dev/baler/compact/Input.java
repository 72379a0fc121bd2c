package dev.baler.compact;

import dev.baler.store.BulkStore;
import dev.baler.store.Ranges;
import dev.baler.store.Store.Listed;
import org.apache.parquet.format.CompressionCodec;

/**
 * A Parquet file whose footer has been read. There may be a million, so it holds little.
 *
 * @param rawBytes the size of its pages once they are decompressed
 * @param spooledAt where the {@link Spool} has its bytes, or {@link Spool#NOWHERE}
 */
record Input(
    Tree tree,
    Listed file,
    int fingerprint,
    Variant variant,
    long rows,
    long rawBytes,
    CompressionCodec codec,
    long spooledAt) {

  /** Where some inputs are, and what becomes of them. */
  record Tree(Ranges store, boolean isLocal, Fate fate) {
    static Tree of(BulkStore store, Fate fate) {
      return new Tree(store, Workers.isLocal(store.location()), fate);
    }
  }

  enum Fate {
    /** Deleted once its rows are in a merged file of the same folder. */
    REPLACED,
    COPIED
  }

  String key() {
    return file.key();
  }

  long sizeBytes() {
    return file.sizeBytes();
  }

  boolean isCopied() {
    return tree.fate() == Fate.COPIED;
  }

  /** Whether it only holds a name against a late upload, and so has to stay. */
  boolean isBlocker() {
    return rows == 0 && (variant.mark(Marks.LEDGER) != null || variant.mark(Marks.BLOCKER) != null);
  }
}
