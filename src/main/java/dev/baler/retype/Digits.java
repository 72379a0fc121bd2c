package dev.baler.retype;

import dev.baler.schema.ColumnType.Kind;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the values that a type takes, but only by dropping digits. */
final class Digits {
  /** Every decimal number this short survives a double. */
  private static final int SURELY_KEPT = 15;

  /** Those of an epoch time in microseconds. */
  private static final int IN_MICROS = 16;

  private static final Pattern NUMBER = Pattern.compile("\\d++(?:\\.\\d++)?(?:[eE][-+]?\\d{1,9})?");
  private static final Pattern PAST_MICROS = Pattern.compile("[.,]\\d{6}0*+[1-9]");

  private Digits() {}

  /** Whether this JSON, which fits, has digits that scalars of that kind do not hold. */
  static boolean areLost(String json, Kind kind) {
    boolean isTime = kind == Kind.TIMESTAMP || kind == Kind.TIMESTAMP_NTZ;
    boolean mayRound = kind == Kind.FLOAT || (kind == Kind.DOUBLE && json.length() > SURELY_KEPT);
    if (!isTime && !mayRound) {
      return false;
    }
    if (isTime && PAST_MICROS.matcher(json).find()) {
      return true;
    }
    for (Matcher numbers = NUMBER.matcher(json); numbers.find(); ) {
      BigDecimal number = new BigDecimal(numbers.group()).stripTrailingZeros();
      if (isTime ? number.precision() > IN_MICROS : isRounded(number, kind)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isRounded(BigDecimal number, Kind kind) {
    double nearest = kind == Kind.FLOAT ? (double) number.floatValue() : number.doubleValue();
    return !Double.isFinite(nearest)
        || new BigDecimal(nearest).round(new MathContext(number.precision())).compareTo(number)
            != 0;
  }
}
