package dev.baler.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.event.EventSink;
import dev.baler.event.Rejection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects what entries hold. A log that is read with it must run on the caller's thread. */
public final class Reading implements EventSink {
  public final List<String> events = new ArrayList<>();
  public final List<String> rejects = new ArrayList<>();

  public static Reading of(LocalLog log) {
    return from(log, 0);
  }

  static Reading from(LocalLog log, long offset) {
    Reading reading = new Reading();
    Feed.Listener seeker =
        new Feed.Listener() {
          @Override
          public void assigned(Map<String, Long> firstOffsets) {
            firstOffsets.keySet().forEach(id -> log.feed().seek(new Feed.Cursor(id, offset, 1)));
          }

          @Override
          public void revoked(Set<String> sources) {
            reading.rejects.add("revoked: " + sources);
          }

          @Override
          public void failed(String source, RuntimeException cause) {
            reading.events.add("failed: " + cause.getMessage());
          }
        };
    log.feed()
        .open(seeker)
        .subscribe()
        .with(fetched -> fetched.records().forEach(record -> record.contents().replay(reading)));
    return reading;
  }

  @Override
  public void event(byte[] bytes, int offset, int length) {
    events.add(new String(bytes, offset, length, UTF_8));
  }

  @Override
  public void rejected(Rejection rejection, int line, byte[] bytes, int offset, int length) {
    rejects.add("%d %s %s %d".formatted(line, rejection.reason(), rejection.message(), length));
  }
}
