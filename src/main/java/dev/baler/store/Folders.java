package dev.baler.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Changes to local folders that survive a loss of power. */
public final class Folders {
  private Folders() {}

  public static void create(Path folder) throws IOException {
    Disk.makeFolder(folder);
  }

  public static void sync(Path folder) throws IOException {
    Disk.sync(folder);
  }

  /** Removes a file from its folder, if it is there. */
  public static void delete(Path file) throws IOException {
    Files.deleteIfExists(file);
    sync(Disk.parent(file));
  }
}
