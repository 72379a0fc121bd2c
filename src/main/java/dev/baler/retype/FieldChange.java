package dev.baler.retype;

import dev.baler.schema.Column;
import dev.baler.schema.ColumnType;
import dev.baler.schema.ColumnType.Kind;
import dev.baler.settings.TimeSettings;
import java.time.ZoneOffset;
import java.util.List;
import java.util.NavigableMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives one value of the field its new home: the new column, else {@code _rescued}. */
final class FieldChange {
  private static final Pattern ISO_TIME = Pattern.compile("\\[*\"\\d{4}-\\d\\d-\\d\\dT");

  private final ColumnType type;
  private final boolean namesFolders;
  private final Conversion asSent;

  /** For the times that Baler has spelled, whatever {@code time-format} says. */
  private final Conversion asIso;

  private final WallClock clock;
  private final Counts counts;

  FieldChange(Change change, Counts counts) {
    TimeSettings time = change.settings().time();
    String unit = change.retyping().epochUnit();
    this.type = change.retyping().type();
    this.namesFolders = change.settings().partitions().fields().contains(change.retyping().field());
    this.clock = new WallClock(time.zone());
    // A schema's local timestamp counts its clock as if that were UTC, whatever time-zone says.
    this.asSent =
        new Conversion(
            type,
            unit == null ? time : new TimeSettings(null, unit, ZoneOffset.UTC, time.onBadTime()),
            change.limits());
    this.asIso = new Conversion(type, time.withAutoFormat(), change.limits());
    this.counts = counts;
  }

  /**
   * Moves the value, if the struct or {@code rescued} has one.
   *
   * @param old the struct's columns for the field, of which at most one has a value
   */
  void apply(
      Members struct,
      List<Column> old,
      Column target,
      String pointer,
      NavigableMap<String, String> rescued) {
    Object value = null;
    Column source = target;
    for (Column column : old) {
      Object held = struct.values().remove(column.name());
      if (held != null && value != null) {
        throw new IllegalArgumentException(
            "a row has values in both '%s' and '%s'".formatted(source.name(), column.name()));
      }
      if (held != null) {
        value = held;
        source = column;
      }
    }
    if (value != null && isTakenAsItIs(source.type())) {
      struct.values().put(target.name(), value);
      counts.converted += source.name().equals(target.name()) && source.type().equals(type) ? 0 : 1;
    } else if (value != null && changesOnly(source.type(), Kind.TIMESTAMP, Kind.TIMESTAMP_NTZ)) {
      struct.values().put(target.name(), clock.at(value));
      counts.converted++;
      if (clock.isAmbiguousAt(value)) {
        counts.rounded++;
        rescued.put(pointer, Respelling.of(value, source.type(), pointer, rescued));
      }
    } else if (value != null || rescued.containsKey(pointer)) {
      // A partition value that names no folder stays in _rescued, whatever else holds it.
      boolean stays = namesFolders && value != null && rescued.containsKey(pointer);
      boolean spelled = source.type().innermost().kind().isTime() && !rescued.containsKey(pointer);
      String json = Respelling.of(value, source.type(), pointer, rescued);
      Object converted = convert(json, spelled);
      boolean rounded = converted != null && Digits.areLost(json, type.innermost().kind());
      if (converted == null) {
        counts.unfit++;
      } else {
        struct.values().put(target.name(), converted);
        counts.converted++;
        counts.rounded += rounded ? 1 : 0;
      }
      if (converted == null || rounded || stays) {
        rescued.put(pointer, json);
      }
    }
  }

  /** JSON has no NaN, and would give a float other digits than widening it does. */
  private boolean isTakenAsItIs(ColumnType source) {
    return source.equals(type) || changesOnly(source, Kind.FLOAT, Kind.DOUBLE);
  }

  /** Whether the lists and maps stay, and what is inside them goes from one kind to the other. */
  private boolean changesOnly(ColumnType source, Kind from, Kind to) {
    return source.innermost().kind() == from
        && source.withInnermost(ColumnType.of(to)).equals(type);
  }

  private @Nullable Object convert(String json, boolean spelled) {
    Object value = spelled ? null : asSent.of(json);
    return value == null && (spelled || ISO_TIME.matcher(json).lookingAt())
        ? asIso.of(json)
        : value;
  }
}
