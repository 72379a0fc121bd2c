package dev.baler.avro;

import com.google.common.base.Ticker;
import dev.baler.event.Rejection;
import dev.baler.event.Rejection.Reason;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for one topic, whether a record that the registry cannot explain may be rejected yet.
 *
 * <p>Such a record is poison, or else the registry is not the producers' own, and the two look
 * alike. One record that decodes settles it. Until then each rejection waits twice as long as the
 * last, so poison at the head of a topic is passed in seconds while a wrong registry costs few
 * records and stays in the stream's state.
 */
final class Trust {
  static final Duration FIRST_WAIT = Duration.ofSeconds(5);
  static final Duration LONGEST_WAIT = Duration.ofHours(1);

  /** A registry's replica may learn of a schema a moment after the producer has used it. */
  static final Duration REPLICA_LAG = Schemas.MISS_LIFETIME.plusSeconds(1);

  /** A wrong registry may have other schemas under the same ids, but damage is more likely. */
  static final int FREE_MISMATCHES = 100;

  private final String topic;
  private final Ticker ticker;
  private boolean trusted;
  private int mismatches;
  private Duration wait = FIRST_WAIT;
  private @Nullable Long waitingSinceNanos;

  Trust(String topic, boolean trusted, Ticker ticker) {
    this.topic = topic;
    this.trusted = trusted;
    this.ticker = ticker;
  }

  void decoded() {
    trusted = true;
    waitingSinceNanos = null;
  }

  /**
   * Returns if the record may be rejected now, and throws {@link RegistryException} if not.
   *
   * @param age how long ago the record was written
   */
  void allow(Rejection rejection, Duration age) {
    boolean unknown = rejection.reason() == Reason.UNKNOWN_SCHEMA;
    boolean mismatch =
        rejection.reason() == Reason.INVALID_AVRO || rejection.reason() == Reason.INVALID_UTF8;
    if (!trusted && (unknown || (mismatch && mismatches == FREE_MISMATCHES))) {
      waitFor(wait, doubt(rejection));
      Duration doubled = wait.multipliedBy(2);
      wait = doubled.compareTo(LONGEST_WAIT) < 0 ? doubled : LONGEST_WAIT;
    } else if (unknown && age.abs().compareTo(REPLICA_LAG) < 0) {
      waitFor(REPLICA_LAG, rejection.message() + "; asking again, in case it is new");
    } else if (mismatch && !trusted) {
      mismatches++;
    }
    waitingSinceNanos = null;
  }

  private void waitFor(Duration duration, String message) {
    if (waitingSinceNanos == null) {
      waitingSinceNanos = ticker.read();
    }
    if (ticker.read() - waitingSinceNanos < duration.toNanos()) {
      throw new RegistryException(message);
    }
  }

  private String doubt(Rejection rejection) {
    return ("%s. No record of the topic %s has been decoded yet, so this may be the wrong registry,"
            + " and the record waits %d s before it is rejected. Check"
            + " baler.kafka.schema-registry.url; if it is right, set"
            + " baler.kafka.schema-registry.trusted to true")
        .formatted(rejection.message(), topic, wait.toSeconds());
  }
}
