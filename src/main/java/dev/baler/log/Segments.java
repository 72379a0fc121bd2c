package dev.baler.log;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the local log durably holds, as its writer tells its reader. Safe between threads. */
final class Segments {
  private final List<Segment> segments = new ArrayList<>();
  private final Map<String, Long> ends = new LinkedHashMap<>();

  /** Adds the newest segment, or notes that it has grown. */
  synchronized void put(Segment segment) {
    int last = segments.size() - 1;
    if (last >= 0 && segments.get(last).path().equals(segment.path())) {
      segments.set(last, segment);
    } else {
      segments.add(segment);
    }
    ends.put(segment.source(), segment.endOffset());
  }

  synchronized void remove(Segment segment) {
    segments.remove(segment);
  }

  /** Oldest first. */
  synchronized List<Segment> all() {
    return List.copyOf(segments);
  }

  /** The offset after each source's last entry, trimmed or not, oldest source first. */
  synchronized Map<String, Long> ends() {
    return new LinkedHashMap<>(ends);
  }

  /** The first offset of a source that is still here. */
  synchronized long start(String source) {
    return segments.stream()
        .filter(segment -> segment.source().equals(source))
        .findFirst()
        .map(Segment::firstOffset)
        .orElse(ends.getOrDefault(source, 0L));
  }
}
