package dev.baler.nativeimage;

import org.graalvm.nativeimage.hosted.RuntimeJNIAccess;

/**
 * LZ4, zstd, Snappy and Brotli are C libraries. The image holds those for the processor that it is
 * built on, and each is unpacked into the temporary folder when it is first used.
 */
final class Compression {
  private Compression() {}

  static void register(Image image) {
    String cpu = System.getProperty("os.arch").equals("aarch64") ? "aarch64" : "(amd64|x86_64)";

    image.resources("net/jpountz/util/linux/" + cpu + "/.*");
    image.fields(
        "net/jpountz/lz4/LZ4(HC)?(JNI|JavaSafe|JavaUnsafe)\\w*ompressor",
        "net/jpountz/xxhash/(Streaming)?XXHash(32|64)(JNI|JavaSafe|JavaUnsafe)(\\$Factory)?");
    RuntimeJNIAccess.register(OutOfMemoryError.class);

    image.resources("linux/" + cpu + "/libzstd-jni.*");
    image.jni("com/github/luben/zstd/Zstd\\w*");

    image.resources("org/xerial/snappy/native/Linux/" + cpu + "/.*", "org/xerial/snappy/VERSION");
    image.jni("org/xerial/snappy/SnappyNative");

    image.resources("lib/linux-" + cpu + "/libbrotli.so");
  }
}
