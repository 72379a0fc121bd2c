package dev.baler.avro;

import dev.baler.event.Rejection;
import dev.baler.event.Rejection.Reason;

/** A record gives no event. The message never quotes a value, which may be one to be dropped. */
final class BadRecord extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  BadRecord(Reason reason, String message) {
    super(message, null, false, false);
    this.reason = reason;
  }

  /** The bytes are not what the schema describes. */
  static BadRecord invalid(String problem) {
    return new BadRecord(
        Reason.INVALID_AVRO, "the record does not match the schema that it names: " + problem);
  }

  Rejection rejection() {
    return new Rejection(reason, String.valueOf(getMessage()));
  }
}
