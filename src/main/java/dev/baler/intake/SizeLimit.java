package dev.baler.intake;

import dev.baler.pipeline.Refusal;

/**
 * The most bytes that a request may have, both as sent and once inflated.
 *
 * @param remedy a sentence for whoever sends more
 */
public record SizeLimit(int bytes, String remedy) {
  /** The limit that the {@code request-size} setting makes. */
  public static SizeLimit ofRequestSize(int bytes) {
    return new SizeLimit(bytes, "Send smaller requests, or raise baler.limits.request-size.");
  }

  /** Throws a {@link Refusal} for a size past the limit. */
  public void check(long sizeBytes) {
    if (sizeBytes > bytes) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "The request holds more than "
              + bytes
              + " bytes, counted after decompression. "
              + remedy);
    }
  }
}
