package dev.baler.settings;

/** The bounds on what producers can ask of the gateway. */
public record Limits(
    int requestBytes,
    int eventBytes,
    int nesting,
    int columns,
    int openPartitions,
    int dedupeKeys,
    int streams) {
  public static final Limits DEFAULT =
      new Limits(64 << 20, 8 << 20, 64, 5_000, 10_000, 1_000_000, 100);
}
