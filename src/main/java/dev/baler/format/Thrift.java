package dev.baler.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.schema.Bytes;
import dev.baler.schema.Ints;

/**
 * Writes Thrift's compact protocol, as much of it as Parquet's metadata needs. Callers pass the
 * field numbers of {@code parquet.thrift}, rising within each struct.
 */
final class Thrift {
  static final int I32 = 5;
  static final int BINARY = 8;
  static final int STRUCT = 12;

  private static final int TRUE = 1;
  private static final int FALSE = 2;
  private static final int I64 = 6;
  private static final int LIST = 9;
  private static final int MAX_SHORT_LIST = 14;

  private final Bytes out;
  private final Ints outerFields = new Ints();
  private int lastField;

  Thrift(Bytes out) {
    this.out = out;
  }

  /** Begins a struct that stands alone or is an element of a list. */
  Thrift begin() {
    outerFields.add(lastField);
    lastField = 0;
    return this;
  }

  /** Goes on with a struct whose bytes up to the end of {@code field} were made elsewhere. */
  Thrift resumeAfter(int field) {
    begin();
    lastField = field;
    return this;
  }

  Thrift begin(int field) {
    header(field, STRUCT);
    return begin();
  }

  Thrift end() {
    out.add(0);
    lastField = outerFields.removeLast();
    return this;
  }

  Thrift bool(int field, boolean value) {
    header(field, value ? TRUE : FALSE);
    return this;
  }

  Thrift i32(int field, int value) {
    header(field, I32);
    return element(value);
  }

  Thrift i64(int field, long value) {
    header(field, I64);
    out.addZigzag(value);
    return this;
  }

  Thrift binary(int field, byte[] value) {
    header(field, BINARY);
    return element(value);
  }

  Thrift string(int field, String value) {
    return binary(field, value.getBytes(UTF_8));
  }

  /** Begins a list, which its elements must follow. It has no end mark. */
  Thrift list(int field, int elementType, int size) {
    header(field, LIST);
    if (size <= MAX_SHORT_LIST) {
      out.add(size << 4 | elementType);
    } else {
      out.add(0xF0 | elementType);
      out.addVarint(size);
    }
    return this;
  }

  Thrift element(int value) {
    out.addZigzag(value);
    return this;
  }

  Thrift element(byte[] value) {
    out.addVarint(value.length);
    out.add(value);
    return this;
  }

  /** The short form, which serves because no struct here skips more than 15 numbers. */
  private void header(int field, int type) {
    out.add((field - lastField) << 4 | type);
    lastField = field;
  }
}
