package dev.baler.compact;

import static org.apache.parquet.schema.PrimitiveComparator.UNSIGNED_LEXICOGRAPHICAL_BINARY_COMPARATOR;

import dev.baler.schema.Bytes;
import java.util.Arrays;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;

/** The statistics of one page, from values that all lie in one array in their plain form. */
final class Bounds {
  private final Statistics<?> statistics;
  private final Plain plain;
  private final byte[] bytes;

  /** Strings are compared here, which spares an object for each. */
  private final boolean bytewise;

  private int minFrom = -1;
  private int minTo;
  private int maxFrom;
  private int maxTo;

  Bounds(PrimitiveType type, byte[] bytes) {
    this.statistics = Statistics.createStats(type);
    this.plain = Plain.of(type);
    this.bytes = bytes;
    this.bytewise = UNSIGNED_LEXICOGRAPHICAL_BINARY_COMPARATOR.equals(type.comparator());
  }

  /** Takes in the value at this offset, and returns where it ends. */
  int add(int at) {
    int to = at + plain.sizeAt(bytes, at, bytes.length);
    if (bytewise) {
      addBytewise(at + plain.prefixBytes(), to);
      return to;
    }
    switch (plain.type()) {
      case BOOLEAN -> statistics.updateStats(bytes[at] != 0);
      case INT32 -> statistics.updateStats(Bytes.intAt(bytes, at));
      case INT64 -> statistics.updateStats(Bytes.longAt(bytes, at));
      case FLOAT -> statistics.updateStats(Float.intBitsToFloat(Bytes.intAt(bytes, at)));
      case DOUBLE -> statistics.updateStats(Double.longBitsToDouble(Bytes.longAt(bytes, at)));
      case BINARY, FIXED_LEN_BYTE_ARRAY, INT96 -> addBinary(at + plain.prefixBytes(), to);
    }
    return to;
  }

  Statistics<?> finish(int nullCount) {
    if (minFrom >= 0) {
      addBinary(minFrom, minTo);
      addBinary(maxFrom, maxTo);
    }
    statistics.incrementNumNulls(nullCount);
    return statistics;
  }

  private void addBytewise(int from, int to) {
    boolean first = minFrom < 0;
    if (first || Arrays.compareUnsigned(bytes, from, to, bytes, minFrom, minTo) < 0) {
      minFrom = from;
      minTo = to;
    }
    if (first || Arrays.compareUnsigned(bytes, from, to, bytes, maxFrom, maxTo) > 0) {
      maxFrom = from;
      maxTo = to;
    }
  }

  private void addBinary(int from, int to) {
    statistics.updateStats(Binary.fromReusedByteArray(bytes, from, to - from));
  }
}
