package dev.baler.testing;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDirFactory;

/** Puts a temporary folder in memory where there is room, for tests of many thousand files. */
public final class InMemory implements TempDirFactory {
  private static final File MEMORY = new File("/dev/shm");
  private static final long ROOM_BYTES = 2L << 30;

  @Override
  public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
      throws IOException {
    return MEMORY.canWrite() && MEMORY.getUsableSpace() > ROOM_BYTES
        ? Files.createTempDirectory(MEMORY.toPath(), "baler-")
        : Files.createTempDirectory("baler-");
  }
}
