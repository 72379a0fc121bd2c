package dev.baler.compact;

/** Reads Parquet's hybrid of run-length encoding and bit-packing, a value at a time. */
final class RunDecoder {
  private final byte[] bytes;
  private final int end;
  private final int width;
  private int at;
  private long runLeft;
  private boolean packed;

  /** The repeated value, or the bits that have been fetched from a packed run. */
  private long bits;

  private int bitCount;

  /** With a width of 0, every value is 0 and no byte is read. */
  RunDecoder(byte[] bytes, int from, int end, int width) {
    if (width < 0 || width > Integer.SIZE || end < from) {
      throw Unfit.damaged("a page's runs are malformed");
    }
    this.bytes = bytes;
    this.at = from;
    this.end = end;
    this.width = width;
    this.runLeft = width == 0 ? Long.MAX_VALUE : 0;
  }

  int next() {
    while (runLeft == 0) {
      beginRun();
    }
    runLeft--;
    if (!packed) {
      return (int) bits;
    }
    for (; bitCount < width; bitCount += Byte.SIZE) {
      bits |= nextByte() << bitCount;
    }
    int value = (int) (bits & ((1L << width) - 1));
    bits >>>= width;
    bitCount -= width;
    return value;
  }

  /** How many of the coming values are known to equal the last. */
  long repeats() {
    return packed ? 0 : runLeft;
  }

  void skipRepeats(int count) {
    runLeft -= count;
  }

  private void beginRun() {
    long header = 0;
    long part = 0x80;
    for (int shift = 0; part >= 0x80; shift += 7) {
      if (shift > Integer.SIZE) {
        throw Unfit.damaged("a page's runs are malformed");
      }
      part = nextByte();
      header |= (part & 0x7F) << shift;
    }
    packed = (header & 1) == 1;
    runLeft = (header >>> 1) * (packed ? Byte.SIZE : 1);
    bits = 0;
    bitCount = 0;
    for (int shift = 0; !packed && shift < width; shift += Byte.SIZE) {
      bits |= nextByte() << shift;
    }
  }

  private long nextByte() {
    if (at >= end) {
      throw Unfit.damaged("a page ends before its values do");
    }
    return bytes[at++] & 0xFFL;
  }
}
