package dev.baler.compact;

import dev.baler.compact.Unfit.Reason;
import java.util.EnumMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** The files that one pass over a tree leaves alone, and whether its plan has gone out of date. */
final class Leftovers {
  private final Map<Reason, NavigableMap<String, String>> byReason = new EnumMap<>(Reason.class);
  private final Set<String> goneBefore;
  private volatile boolean overtaken;

  /** Adds to {@code goneBefore}, which the passes of a run share. */
  Leftovers(Set<String> goneBefore) {
    this.goneBefore = goneBefore;
  }

  synchronized void add(String key, Unfit why) {
    // One that is listed again and again is not another run's doing: its name may not be UTF-8.
    if (why.reason == Reason.GONE && goneBefore.add(key)) {
      overtaken = true;
    }
    byReason
        .computeIfAbsent(why.reason, reason -> new TreeMap<>())
        .put(key, String.valueOf(why.getMessage()).intern());
  }

  /** Notes that another run has changed the tree, so that it needs another pass. */
  void overtake() {
    overtaken = true;
  }

  boolean isOvertaken() {
    return overtaken;
  }

  /** Each file's key, and the words for why. */
  synchronized Map<Reason, NavigableMap<String, String>> byReason() {
    return byReason;
  }
}
