package dev.baler.retype;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** What a zone's clock shows at a column's timestamps, which may be in lists and maps. */
record WallClock(ZoneId zone) {
  /** The same value with local times. */
  @Nullable Object at(@Nullable Object value) {
    if (value instanceof Elements list) {
      return new Elements(list.values().stream().map(this::at).toList());
    }
    if (value instanceof Members map) {
      Members local = new Members();
      map.values().forEach((key, entry) -> local.values().put(key, at(entry)));
      return local;
    }
    return value instanceof Long micros
        ? micros + SECONDS.toMicros(inZone(micros).getOffset().getTotalSeconds())
        : null;
  }

  /** Whether it shows one of these times twice, as in the hour when it is put back. */
  boolean isAmbiguousAt(@Nullable Object value) {
    if (value instanceof Elements list) {
      return list.values().stream().anyMatch(this::isAmbiguousAt);
    }
    if (value instanceof Members map) {
      return map.values().values().stream().anyMatch(this::isAmbiguousAt);
    }
    return value instanceof Long micros
        && zone.getRules().getValidOffsets(inZone(micros).toLocalDateTime()).size() > 1;
  }

  private ZonedDateTime inZone(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS).atZone(zone);
  }
}
