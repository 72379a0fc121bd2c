package dev.baler.compact;

/** Part of an array that no longer changes. */
@SuppressWarnings("ArrayRecordComponent") // it is never compared
record Span(byte[] array, int at, int size) {
  Span from(int skipped) {
    return new Span(array, at + skipped, size - skipped);
  }
}
