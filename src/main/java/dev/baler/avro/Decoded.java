package dev.baler.avro;

import dev.baler.event.Rejection;
import dev.baler.schema.WriterType;

/** What one record's value turned out to be. */
@SuppressWarnings("ArrayRecordComponent") // carriers, never compared
public sealed interface Decoded {
  /** One JSON object, within the limits and without its dropped fields. */
  record Event(byte[] json, WriterType type) implements Decoded {}

  /** The payload is the whole value, or nothing where it might hold a dropped field. */
  record Rejected(Rejection rejection, byte[] payload) implements Decoded {}
}
