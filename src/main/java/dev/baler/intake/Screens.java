package dev.baler.intake;

import dev.baler.event.Rejection;
import dev.baler.event.Tape;
import dev.baler.partition.Router;
import dev.baler.schema.Shape;
import dev.baler.settings.ColumnSettings.OnMismatch;
import dev.baler.settings.Settings;
import dev.baler.settings.StreamSettings;
import dev.baler.settings.TimeSettings.OnBadTime;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code on-bad-time: reject} and {@code on-mismatch: reject} before the log, so that the
 * producer is told. It costs one more scan, and so is done only for the streams that ask for it.
 */
final class Screens {
  /** A stream's name plays no part in the judging. */
  private static final String ANY_STREAM = "any";

  /** Judges events, for one thread at a time. */
  interface Screen {
    @Nullable Rejection judge(byte[] bytes, int offset, int length, long receivedMicros);
  }

  private final Settings settings;

  /** Making a screen may read a schema file, so idle ones are kept, by their settings. */
  private final Map<StreamSettings, Queue<Screen>> idle = new ConcurrentHashMap<>();

  Screens(Settings settings) {
    this.settings = settings;
  }

  /** Lends the stream's screen for the time of a call. */
  <T> T using(String stream, Function<Screen, T> work) {
    StreamSettings own = settings.stream(stream);
    if (own.time().onBadTime() != OnBadTime.REJECT
        && own.columns().onMismatch() != OnMismatch.REJECT) {
      return work.apply((bytes, offset, length, receivedMicros) -> null);
    }
    Queue<Screen> queue = idle.computeIfAbsent(own, unused -> new ConcurrentLinkedQueue<>());
    Screen spare = queue.poll();
    Screen screen = spare != null ? spare : newScreen(own);
    T result = work.apply(screen);
    queue.add(screen);
    return result;
  }

  private Screen newScreen(StreamSettings stream) {
    Tape tape = new Tape(settings.limits().nesting());
    Router router = new Router(ANY_STREAM, stream);
    Shape shape = new Shape(ANY_STREAM, stream, settings.limits());
    boolean rejectsBadTimes = stream.time().onBadTime() == OnBadTime.REJECT;
    return (bytes, offset, length, receivedMicros) -> {
      Rejection rejection = tape.scan(bytes, offset, length) ? null : tape.rejection();
      if (rejection == null && rejectsBadTimes) {
        rejection = router.route(tape, receivedMicros).badTime();
      }
      if (rejection == null) {
        rejection = shape.observe(tape);
      }
      tape.clear();
      return rejection;
    };
  }
}
