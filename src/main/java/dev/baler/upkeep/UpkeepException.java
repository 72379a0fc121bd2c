package dev.baler.upkeep;

/** A task cannot go on. The message names the cause and any fix. */
final class UpkeepException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  UpkeepException(String message) {
    super(message);
  }
}
