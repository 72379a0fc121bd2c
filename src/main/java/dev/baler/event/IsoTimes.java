package dev.baler.event;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/** Reads ISO 8601 and RFC 3339 times, and their common relatives, from bytes. One per thread. */
final class IsoTimes {
  private static final int MAX_OFFSET_MINUTES = 18 * 60;

  private byte[] in = {};
  private int at;
  private int limit;
  private int lastDate = -1;
  private long lastEpochDay;

  /** Returns whether the whole text is a time that exists. */
  boolean read(byte[] text, int from, int to, WrittenTime out) {
    in = text;
    at = from;
    limit = to;
    out.microOfSecond = 0;
    out.offsetSeconds = WrittenTime.NO_OFFSET;
    return date(out) && (at == limit || ((take('t') || take(' ')) && clock(out) && offset(out)));
  }

  private boolean date(WrittenTime out) {
    int year = digits(4);
    char separator = peek('/') ? '/' : '-';
    boolean separated = take(separator);
    int month = digits(2);
    int day = take(separator) == separated ? digits(2) : -1;
    if (year < 0 || month < 1 || month > 12 || day < 1) {
      return false;
    }
    int date = year * 10_000 + month * 100 + day;
    if (date != lastDate) {
      if (day > Month.of(month).length(Year.isLeap(year))) {
        return false;
      }
      lastEpochDay = LocalDate.of(year, month, day).toEpochDay();
      lastDate = date;
    }
    out.localSecond = lastEpochDay * 86_400;
    return true;
  }

  private boolean clock(WrittenTime out) {
    int hour = digits(2);
    boolean separated = take(':');
    int minute = digits(2);
    int second = 0;
    if (separated ? take(':') : atDigit()) {
      second = digits(2);
      if ((take('.') || take(',')) && !fraction(out)) {
        return false;
      }
    }
    boolean endOfDay = hour == 24 && minute == 0 && second == 0 && out.microOfSecond == 0;
    // A leap second repeats the second before it, as in Unix time.
    out.localSecond += hour * 3600L + minute * 60L + Math.min(second, 59);
    return (hour | minute | second) >= 0 && (hour < 24 || endOfDay) && minute < 60 && second <= 60;
  }

  private boolean fraction(WrittenTime out) {
    int first = at;
    for (int weight = 100_000; atDigit(); weight /= 10) {
      out.microOfSecond += (in[at++] - '0') * weight;
    }
    return at > first;
  }

  private boolean offset(WrittenTime out) {
    if (at == limit) {
      return true;
    }
    take(' ');
    boolean utc = take('z') || take("utc") || take("gmt");
    if (utc) {
      out.offsetSeconds = 0;
    }
    return ((utc && !peek('+') && !peek('-')) || signedOffset(out)) && zoneName();
  }

  private boolean signedOffset(WrittenTime out) {
    int sign = take('-') ? -1 : take('+') ? 1 : 0;
    int hours = digits(2);
    int minutes = take(':') || atDigit() ? digits(2) : 0;
    int total = hours * 60 + minutes;
    out.offsetSeconds = sign * total * 60;
    return sign != 0 && (hours | minutes) >= 0 && minutes < 60 && total <= MAX_OFFSET_MINUTES;
  }

  /** After an offset, Java prints {@code [Europe/Paris]} and Go {@code CEST}. They add nothing. */
  private boolean zoneName() {
    if (take('[')) {
      return in[limit - 1] == ']';
    }
    if (take(' ')) {
      while (at < limit && in[at] >= 'A' && in[at] <= 'Z') {
        at++;
      }
    }
    return at == limit;
  }

  /** Reads exactly so many digits, or returns -1. */
  private int digits(int count) {
    int value = 0;
    for (int i = 0; i < count; i++) {
      if (!atDigit()) {
        return -1;
      }
      value = value * 10 + (in[at++] - '0');
    }
    return value;
  }

  private boolean atDigit() {
    return at < limit && in[at] >= '0' && in[at] <= '9';
  }

  /** A lower-case letter matches either case. */
  private boolean peek(char expected) {
    return at < limit && (expected >= 'a' ? in[at] | 0x20 : in[at]) == expected;
  }

  private boolean take(char expected) {
    boolean found = peek(expected);
    if (found) {
      at++;
    }
    return found;
  }

  private boolean take(String word) {
    int before = at;
    for (int i = 0; i < word.length(); i++) {
      if (!take(word.charAt(i))) {
        at = before;
        return false;
      }
    }
    return true;
  }
}
