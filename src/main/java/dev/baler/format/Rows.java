package dev.baler.format;

import dev.baler.schema.Legend;

/** A cursor over the rows to encode. A row's bytes are valid until the next call to next(). */
public interface Rows {
  /** Moves to the next row, and says whether there is one. */
  boolean next();

  byte[] bytes();

  int offset();

  int length();

  long timeMicros();

  long receivedMicros();

  /** Explains those rows that are packed. */
  default Legend legend() {
    return Legend.NONE;
  }
}
