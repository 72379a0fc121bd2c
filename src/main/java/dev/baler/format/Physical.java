package dev.baler.format;

import dev.baler.event.Words;
import dev.baler.schema.Bytes;
import dev.baler.schema.ColumnType;
import java.math.BigInteger;
import java.util.Arrays;

/**
 * How Parquet stores the values of a column.
 *
 * @param widthBytes of one value in the plain encoding, with a whole byte for a boolean; 0 where
 *     each value comes after its length
 */
record Physical(Storage storage, int widthBytes) {
  private static final int MAX_INT_DIGITS = 9;
  private static final int MAX_LONG_DIGITS = 18;

  /** Parquet's physical types. */
  enum Storage {
    BOOLEAN(0),
    INT32(1),
    INT64(2),
    FLOAT(4),
    DOUBLE(5),
    BYTE_ARRAY(6),
    FIXED_LEN_BYTE_ARRAY(7);

    final int code;

    Storage(int code) {
      this.code = code;
    }
  }

  static Physical of(ColumnType type) {
    return switch (type.kind()) {
      case BOOLEAN -> new Physical(Storage.BOOLEAN, 1);
      case INT, DATE -> new Physical(Storage.INT32, Integer.BYTES);
      case LONG, TIMESTAMP, TIMESTAMP_NTZ -> new Physical(Storage.INT64, Long.BYTES);
      case FLOAT -> new Physical(Storage.FLOAT, Float.BYTES);
      case DOUBLE -> new Physical(Storage.DOUBLE, Double.BYTES);
      case STRING, JSON, BINARY -> new Physical(Storage.BYTE_ARRAY, 0);
      case DECIMAL -> ofDecimal(type.precision());
      case STRUCT, LIST, MAP -> throw new IllegalArgumentException(type + " is not a scalar");
    };
  }

  /** The smallest storage, which is the one that Iceberg requires. */
  private static Physical ofDecimal(int precision) {
    if (precision <= MAX_INT_DIGITS) {
      return new Physical(Storage.INT32, Integer.BYTES);
    }
    if (precision <= MAX_LONG_DIGITS) {
      return new Physical(Storage.INT64, Long.BYTES);
    }
    int widthBytes = BigInteger.TEN.pow(precision).toByteArray().length;
    return new Physical(Storage.FIXED_LEN_BYTE_ARRAY, widthBytes);
  }

  /** The size of the length that comes before each plain value. */
  int prefixBytes() {
    return widthBytes == 0 ? Integer.BYTES : 0;
  }

  /** Where the plain value that starts at {@code offset} ends. */
  int endOf(byte[] plain, int offset) {
    return offset + (widthBytes == 0 ? Integer.BYTES + Bytes.intAt(plain, offset) : widthBytes);
  }

  /** Compares two values, each without its length, in the order that statistics use. */
  int compare(byte[] a, int aFrom, int aTo, byte[] b, int bFrom, int bTo) {
    return switch (storage) {
      case INT32 -> Integer.compare(Bytes.intAt(a, aFrom), Bytes.intAt(b, bFrom));
      case INT64 -> Long.compare(Bytes.longAt(a, aFrom), Bytes.longAt(b, bFrom));
      case FLOAT -> Float.compare(floatAt(a, aFrom), floatAt(b, bFrom));
      case DOUBLE -> Double.compare(doubleAt(a, aFrom), doubleAt(b, bFrom));
      case BYTE_ARRAY -> compareText(a, aFrom, aTo, b, bFrom, bTo);
      case BOOLEAN, FIXED_LEN_BYTE_ARRAY ->
          a[aFrom] != b[bFrom]
              ? Byte.compare(a[aFrom], b[bFrom])
              : Arrays.compareUnsigned(a, aFrom, aTo, b, bFrom, bTo);
    };
  }

  /** Most strings differ within their first word. */
  private static int compareText(byte[] a, int aFrom, int aTo, byte[] b, int bFrom, int bTo) {
    long aHead = Words.first(a, aFrom, aTo - aFrom);
    long bHead = Words.first(b, bFrom, bTo - bFrom);
    return aHead != bHead
        ? Long.compareUnsigned(Long.reverseBytes(aHead), Long.reverseBytes(bHead))
        : Arrays.compareUnsigned(a, aFrom, aTo, b, bFrom, bTo);
  }

  boolean isFloatingZero(byte[] value) {
    return (storage == Storage.FLOAT && floatAt(value, 0) == 0)
        || (storage == Storage.DOUBLE && doubleAt(value, 0) == 0);
  }

  boolean isNaN(byte[] value) {
    return (storage == Storage.FLOAT && Float.isNaN(floatAt(value, 0)))
        || (storage == Storage.DOUBLE && Double.isNaN(doubleAt(value, 0)));
  }

  private static float floatAt(byte[] bytes, int offset) {
    return Float.intBitsToFloat(Bytes.intAt(bytes, offset));
  }

  private static double doubleAt(byte[] bytes, int offset) {
    return Double.longBitsToDouble(Bytes.longAt(bytes, offset));
  }
}
