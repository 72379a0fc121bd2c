package dev.baler.event;

import dev.baler.settings.InputSettings;
import dev.baler.settings.Limits;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/**
 * Splits a body into events and rejected records, in time linear in its size. Thread-safe.
 *
 * <p>A body is JSON Lines, objects back to back, or arrays of objects. With {@code records-path},
 * an object that has an array there stands for that array's elements; any other object is an event
 * itself, so that a stream's rejected events can be sent to it again.
 */
public final class BodySplitter {
  private final SplitRules rules;

  public BodySplitter(InputSettings input, Limits limits) {
    rules = SplitRules.of(input, limits);
  }

  /** Splits a body that is no longer compressed. The sink gets UTF-8, even from UTF-16. */
  public Verdict split(byte[] body, int length, EventSink sink) {
    Rejection unreadable = Encodings.problem(body, length);
    if (unreadable != null) {
      return new Verdict(unreadable, 1);
    }
    if (Encodings.isUtf16(body, length)) {
      byte[] utf8 = Encodings.utf16ToUtf8(body, length);
      return new BodyReader(new BodyText(utf8, utf8.length), rules, sink).read();
    }
    return new BodyReader(new BodyText(body, length), rules, sink).read();
  }

  /**
   * What may be stored of a refused body. That is all of it, perhaps as the same array; but under
   * {@code drop-fields}, only the values that they could be removed from, one to a line.
   */
  public byte[] keepable(byte[] body, int length) {
    if (!rules.dropsFields()) {
      return length == body.length ? body : Arrays.copyOf(body, length);
    }
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    split(
        body,
        length,
        new EventSink() {
          @Override
          public void event(byte[] bytes, int offset, int size) {
            if (size > 0) {
              kept.write(bytes, offset, size);
              kept.write('\n');
            }
          }

          @Override
          public void rejected(Rejection rejection, int line, byte[] bytes, int offset, int size) {
            event(bytes, offset, size);
          }
        });
    return kept.toByteArray();
  }
}
