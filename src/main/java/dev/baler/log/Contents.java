package dev.baler.log;

import dev.baler.event.EventSink;
import org.jspecify.annotations.Nullable;

/** What lies at one offset of a source. */
public interface Contents {
  long receivedMicros();

  /** Where it came from, as a rejected record's {@code source} column shows it. */
  String origin();

  /** Its idempotency key, if the producer gave one. */
  @Nullable Key key();

  int eventCount();

  /** Gives its events and rejects to {@code sink}: the same ones, in the same order, every time. */
  void replay(EventSink sink);
}
