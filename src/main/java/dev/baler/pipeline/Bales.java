package dev.baler.pipeline;

import com.google.common.collect.TreeMultiset;
import dev.baler.buffer.Mark;
import dev.baler.store.Store;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** The files that have left their accumulators and are not published yet, by their stage. */
final class Bales {
  /** A file that any writer could publish, were it committed. */
  record Staged(Bale bale, Store.Staged file) {}

  private final Map<String, Bale> encoded = new LinkedHashMap<>();
  private final List<Staged> staged = new ArrayList<>();
  private List<Staged> committing = List.of();
  private final TreeMultiset<Long> readNanos = TreeMultiset.create();
  private long eventCount;

  void add(Bale bale) {
    encoded.put(bale.key(), bale);
    eventCount += bale.eventCount();
    readNanos.add(bale.oldestReadNanos());
  }

  /** Whether a file still has to be staged. It does not once it has been withdrawn. */
  boolean awaitsStaging(Bale bale) {
    return encoded.containsKey(bale.key());
  }

  void staged(Bale bale, Store.Staged file) {
    encoded.remove(bale.key());
    staged.add(new Staged(bale, file));
  }

  int encodedCount() {
    return encoded.size();
  }

  List<Staged> staged() {
    return Collections.unmodifiableList(staged);
  }

  /** Hands all the staged files to one commit. */
  List<Staged> beginCommit() {
    committing = List.copyOf(staged);
    staged.clear();
    return committing;
  }

  /** Forgets the files of the commit, whatever came of it, and returns them. */
  List<Staged> endCommit() {
    List<Staged> ended = committing;
    committing = List.of();
    bales(ended).forEach(this::uncount);
    return ended;
  }

  /**
   * Withdraws every file, short of a commit, that holds rows of these claims. The other claims in
   * such a file lose rows by that, so they join the set, and their files go too.
   *
   * @return what had been staged of those files
   */
  List<Staged> withdraw(Set<Integer> claimIds) {
    List<Bale> all = Stream.concat(encoded.values().stream(), bales(staged)).toList();
    for (boolean grew = true; grew; ) {
      grew = false;
      for (Bale bale : all) {
        grew |= holds(bale, claimIds) && claimIds.addAll(bale.claimIds());
      }
    }
    all.stream().filter(bale -> holds(bale, claimIds)).forEach(this::uncount);
    List<Staged> garbage = staged.stream().filter(file -> holds(file.bale(), claimIds)).toList();
    encoded.values().removeIf(bale -> holds(bale, claimIds));
    staged.removeIf(file -> holds(file.bale(), claimIds));
    return garbage;
  }

  boolean isEmpty() {
    return encoded.isEmpty() && staged.isEmpty() && committing.isEmpty();
  }

  /** Their rows for the table. */
  long eventCount() {
    return eventCount;
  }

  /** The oldest row of each claim in each file. */
  Stream<Map.Entry<Integer, Mark>> marks() {
    return Stream.of(encoded.values().stream(), bales(staged), bales(committing))
        .flatMap(bales -> bales)
        .flatMap(bale -> bale.marks().entrySet().stream());
  }

  /** When the oldest row in any of them was read. */
  OptionalLong oldestReadNanos() {
    return readNanos.stream().mapToLong(Long::longValue).findFirst();
  }

  private void uncount(Bale bale) {
    eventCount -= bale.eventCount();
    readNanos.remove(bale.oldestReadNanos());
  }

  private static Stream<Bale> bales(List<Staged> files) {
    return files.stream().map(Staged::bale);
  }

  private static boolean holds(Bale bale, Set<Integer> claimIds) {
    return !Collections.disjoint(bale.claimIds(), claimIds);
  }
}
