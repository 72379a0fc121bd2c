package dev.baler.intake;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Arrays;

/** Bytes as they were sent, which can be read more than once. */
interface Source {
  int length();

  /** A stream that needs no closing, and is not ended by it. */
  InputStream open();

  /** A copy of a few of the bytes. */
  byte[] peek(int position, int count);

  /** All the bytes in one array, which is not a copy if they are in memory already. */
  Payload load();

  static Source of(byte[] bytes, int length) {
    return new Source() {
      @Override
      public int length() {
        return length;
      }

      @Override
      public InputStream open() {
        return new ByteArrayInputStream(bytes, 0, length);
      }

      @Override
      public byte[] peek(int position, int count) {
        return Arrays.copyOfRange(bytes, position, position + count);
      }

      @Override
      public Payload load() {
        return new Payload(bytes, length);
      }
    };
  }

  static Source of(ScratchFile file) {
    return new Source() {
      @Override
      public int length() {
        return Math.toIntExact(file.sizeBytes());
      }

      @Override
      public InputStream open() {
        return file.open();
      }

      @Override
      public byte[] peek(int position, int count) {
        byte[] bytes = new byte[count];
        file.readFully(position, bytes, 0, count);
        return bytes;
      }

      @Override
      public Payload load() {
        return new Payload(peek(0, length()), length());
      }
    };
  }
}
