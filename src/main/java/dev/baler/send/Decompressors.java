package dev.baler.send;

import com.github.luben.zstd.Zstd;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Reads the codecs that Baler writes. Parquet's own factory would need Hadoop's runtime. */
final class Decompressors implements CompressionCodecFactory {
  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    return new BytesInputDecompressor() {
      @Override
      public BytesInput decompress(BytesInput page, int length) throws IOException {
        return BytesInput.from(inflate(codec, page.toInputStream(), length));
      }

      @Override
      public void decompress(ByteBuffer page, int pageLength, ByteBuffer out, int length)
          throws IOException {
        BytesInput packed = BytesInput.from(page.slice(page.position(), pageLength));
        out.put(inflate(codec, packed.toInputStream(), length));
      }

      @Override
      public void release() {}
    };
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    throw new UnsupportedOperationException("only for reading");
  }

  @Override
  public void release() {}

  private static byte[] inflate(CompressionCodecName codec, InputStream page, int length)
      throws IOException {
    return switch (codec) {
      case UNCOMPRESSED -> page.readAllBytes();
      case SNAPPY -> unsnap(page.readAllBytes(), length);
      case ZSTD -> Zstd.decompress(page.readAllBytes(), length);
      case GZIP -> {
        try (InputStream in = new GZIPInputStream(page)) {
          yield in.readNBytes(length);
        }
      }
      default -> throw new IOException("Baler does not write the codec " + codec);
    };
  }

  private static byte[] unsnap(byte[] packed, int length) {
    byte[] plain = new byte[length];
    new SnappyDecompressor().decompress(packed, 0, packed.length, plain, 0, length);
    return plain;
  }
}
