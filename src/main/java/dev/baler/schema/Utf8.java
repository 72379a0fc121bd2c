package dev.baler.schema;

import dev.baler.event.Tape;

/** A reusable view of a JSON string's characters: in place, unless it has escapes. */
final class Utf8 {
  private static final int MAX_KEPT_BYTES = 4096;

  private final Bytes scratch = new Bytes();

  byte[] bytes = {};
  int offset;
  int length;

  void read(Tape tape, int token) {
    if (tape.hasEscapes(token)) {
      bytes = scratch.reserve(tape.end(token) - tape.start(token));
      offset = 0;
      length = tape.unescape(token, bytes);
    } else {
      bytes = tape.bytes();
      offset = tape.start(token) + 1;
      length = tape.end(token) - 1 - offset;
    }
  }

  /** Lets go of the last string, which may be huge or lie in a huge buffer. */
  void clear() {
    if (scratch.array().length > MAX_KEPT_BYTES) {
      scratch.recycle();
    }
    bytes = scratch.array();
  }
}
