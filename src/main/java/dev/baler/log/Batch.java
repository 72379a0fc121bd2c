package dev.baler.log;

import java.util.Iterator;
import java.util.List;

/** The entries of one request, stored together or not at all. Any thread may iterate it. */
public interface Batch extends Iterable<Entry> {
  /** The sum of the entries' lengths. */
  long sizeBytes();

  static Batch of(List<Entry> entries) {
    long sizeBytes = entries.stream().mapToLong(entry -> entry.bytes().length).sum();
    return new Batch() {
      @Override
      public long sizeBytes() {
        return sizeBytes;
      }

      @Override
      public Iterator<Entry> iterator() {
        return entries.iterator();
      }
    };
  }
}
