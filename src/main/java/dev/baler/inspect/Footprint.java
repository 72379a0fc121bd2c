package dev.baler.inspect;

import com.google.common.math.LongMath;
import java.math.RoundingMode;

/**
 * Some files, and what it takes to read them all: a LIST for each folder and each 1,000 files in
 * it, and for each file a GET for its footer and one for each 8 MiB.
 *
 * @param billedBytes with every file counted as at least the least billed size
 */
record Footprint(long files, long bytes, long lists, long gets, long billedBytes) {
  static final Footprint NONE = new Footprint(0, 0, 0, 0, 0);

  private static final long KEYS_PER_LIST = 1000;
  private static final long BYTES_PER_GET = 8 << 20;

  /** Files of one size, not yet in a folder. */
  static Footprint ofFiles(long count, long eachBytes, Prices prices) {
    long gets = 1 + Math.max(1, divideUp(eachBytes, BYTES_PER_GET));
    long billedBytes = Math.max(eachBytes, prices.leastBilledBytes());
    return new Footprint(count, count * eachBytes, 0, count * gets, count * billedBytes);
  }

  /** The same bytes in files of the target size, and one for the rest. */
  Footprint merged(long targetBytes, Prices prices) {
    long restBytes = bytes % targetBytes;
    return ofFiles(bytes / targetBytes, targetBytes, prices)
        .plus(ofFiles(restBytes == 0 ? 0 : 1, restBytes, prices));
  }

  Footprint asOneFolder() {
    return new Footprint(files, bytes, divideUp(files, KEYS_PER_LIST), gets, billedBytes);
  }

  Footprint plus(Footprint other) {
    return new Footprint(
        files + other.files,
        bytes + other.bytes,
        lists + other.lists,
        gets + other.gets,
        billedBytes + other.billedBytes);
  }

  double scanDollars(Prices prices) {
    return prices.dollars(lists, gets, 0);
  }

  static long divideUp(long dividend, long divisor) {
    return LongMath.divide(dividend, divisor, RoundingMode.CEILING);
  }
}
