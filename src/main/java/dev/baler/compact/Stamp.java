package dev.baler.compact;

import dev.baler.store.BulkStore;
import dev.baler.store.Store.Listed;

/** An input as it was when it was merged. Writers reuse names, so a key alone is not enough. */
record Stamp(String key, long sizeBytes, long modifiedMs, int fingerprint) {
  static Stamp of(String key, Input input) {
    return new Stamp(
        key, input.sizeBytes(), input.file().modified().toEpochMilli(), input.fingerprint());
  }

  static Stamp parse(String text) {
    String[] words = text.split(" ", 4);
    return new Stamp(
        words[3],
        Long.parseLong(words[0]),
        Long.parseLong(words[1]),
        Integer.parseUnsignedInt(words[2], 16));
  }

  String format() {
    return sizeBytes + " " + modifiedMs + " " + Integer.toHexString(fingerprint) + " " + key;
  }

  /** Reads the file if only its time differs, as it does after a restore or a move. */
  boolean matches(BulkStore store, Listed file) {
    try {
      return file.sizeBytes() == sizeBytes
          && (file.modified().toEpochMilli() == modifiedMs
              || Content.open(store, file, 0).fingerprint() == fingerprint);
    } catch (Unfit unreadable) {
      return false;
    }
  }
}
