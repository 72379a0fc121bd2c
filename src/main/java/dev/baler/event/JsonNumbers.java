package dev.baler.event;

import com.fasterxml.jackson.core.io.NumberInput;

/** Exact conversion of numbers that a scan has found valid. One per thread. */
final class JsonNumbers {
  private static final int LONG_DIGITS = 19;
  private static final long LARGEST_EXACT_DOUBLE = 1L << 53;
  private static final double[] POWERS_OF_TEN = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17
  };

  private final char[] scratch = new char[64];

  static boolean fitsLong(byte[] in, int from, int to) {
    boolean negative = in[from] == '-';
    int digits = to - from - (negative ? 1 : 0);
    // Nineteen digits stay under 2^64, so an overflow always shows as the wrong sign.
    return digits < LONG_DIGITS
        || (digits == LONG_DIGITS && (toLong(in, from, to) < 0) == negative);
  }

  static long toLong(byte[] in, int from, int to) {
    boolean negative = in[from] == '-';
    long value = 0;
    for (int at = negative ? from + 1 : from; at < to; at++) {
      value = value * 10 + (in[at] - '0');
    }
    return negative ? -value : value;
  }

  double toDouble(byte[] in, int from, int to) {
    boolean negative = in[from] == '-';
    int first = negative ? from + 1 : from;
    if (to - first >= LONG_DIGITS) {
      return parse(in, from, to);
    }
    long digits = 0;
    int scale = 0;
    for (int at = first; at < to; at++) {
      if (in[at] == '.') {
        scale = to - at - 1;
      } else if (in[at] > '9') {
        return parse(in, from, to);
      } else {
        digits = digits * 10 + (in[at] - '0');
      }
    }
    if (digits > LARGEST_EXACT_DOUBLE) {
      return parse(in, from, to);
    }
    // Both operands are exact, so the one division rounds correctly.
    double value = (double) digits / POWERS_OF_TEN[scale];
    return negative ? -value : value;
  }

  private double parse(byte[] in, int from, int to) {
    int length = to - from;
    char[] text = length <= scratch.length ? scratch : new char[length];
    for (int i = 0; i < length; i++) {
      text[i] = (char) in[from + i];
    }
    return NumberInput.parseDouble(text, 0, length, /* useFastParser= */ true);
  }
}
