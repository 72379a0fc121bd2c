package dev.baler.format;

import dev.baler.schema.Bytes;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A new file, written from start to end, that knows how long it is. */
final class Output extends BufferedOutputStream {
  /** The JDK keeps, for each thread, native memory as large as its largest write. */
  private static final int MAX_WRITE_BYTES = 256 << 10;

  private long position;

  private Output(OutputStream file) {
    super(file);
  }

  static Output create(Path file) throws IOException {
    return new Output(Files.newOutputStream(file));
  }

  long position() {
    return position;
  }

  void write(Bytes bytes) throws IOException {
    write(bytes.array(), 0, bytes.size());
  }

  @Override
  public synchronized void write(int oneByte) throws IOException {
    super.write(oneByte);
    position++;
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    for (int done = 0; done < length; done += MAX_WRITE_BYTES) {
      super.write(bytes, offset + done, Math.min(MAX_WRITE_BYTES, length - done));
    }
    position += length;
  }
}
