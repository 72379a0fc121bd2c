package dev.baler.compact;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An input's dictionary. Each entry is looked up in a merged file's only once. */
final class Entries {
  private final byte[] bytes;
  private final int[] starts;

  /** Each entry's number in the dictionary that {@link #owner} stands for, plus one; or 0. */
  private final int[] numbers;

  private @Nullable Object owner;

  private int longestBytes;

  Entries(Plain plain, byte[] bytes, int from, int end, int count) {
    this.bytes = bytes;
    this.starts = new int[count + 1];
    this.numbers = new int[count];
    starts[0] = from;
    for (int entry = 0; entry < count; entry++) {
      starts[entry + 1] = starts[entry] + plain.sizeAt(bytes, starts[entry], end);
      longestBytes = Math.max(longestBytes, starts[entry + 1] - starts[entry]);
    }
  }

  int longestBytes() {
    return longestBytes;
  }

  /** Copies the entries that the next {@code count} indexes name. */
  void write(RunDecoder indexes, int count, ColumnBuffer out) {
    if (owner != out.identity) {
      owner = out.identity;
      Arrays.fill(numbers, 0);
    }
    for (int i = 0; i < count; i++) {
      write(indexes.next(), out);
    }
  }

  private void write(int entry, ColumnBuffer out) {
    if (entry < 0 || entry >= numbers.length) {
      throw Unfit.damaged("a value is not in its dictionary");
    }
    int size = starts[entry + 1] - starts[entry];
    if (!out.hasDictionary()) {
      out.addPlain(1, bytes, starts[entry], size);
      return;
    }
    if (numbers[entry] == 0) {
      numbers[entry] = 1 + out.intern(bytes, starts[entry], size);
    }
    out.addEntry(numbers[entry] - 1, size);
  }
}
