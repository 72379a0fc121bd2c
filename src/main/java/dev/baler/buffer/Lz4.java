package dev.baler.buffer;

import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** The LZ4 of the log and the spill files. */
public final class Lz4 {
  private static final LZ4Factory FACTORY = fastest();

  private Lz4() {}

  public static LZ4Compressor compressor() {
    return FACTORY.fastCompressor();
  }

  public static LZ4SafeDecompressor decompressor() {
    return FACTORY.safeDecompressor();
  }

  /**
   * The library's own choice passes over its native code under any class loader but the system's,
   * and so under Quarkus. Its Java code takes several times the CPU.
   */
  private static LZ4Factory fastest() {
    try {
      return LZ4Factory.nativeInstance();
    } catch (AssertionError | LinkageError noLibraryForThisMachine) {
      return LZ4Factory.fastestJavaInstance();
    }
  }
}
