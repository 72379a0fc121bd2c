package dev.baler.pipeline;

import dev.baler.ledger.Head;
import dev.baler.ledger.Positions;
import dev.baler.ledger.Round;
import dev.baler.log.Feed;
import dev.baler.log.LocalLog;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sources that a stream should read, and its claims on those that it is reading. */
final class Claims {
  private final Map<String, Long> firstOffsets = new LinkedHashMap<>();
  private final Map<String, Claim> bySource = new LinkedHashMap<>();
  private final Map<Integer, Claim> byId = new HashMap<>();
  private final Set<String> retired = new HashSet<>();
  private int lastId;

  void assign(Map<String, Long> sources) {
    firstOffsets.putAll(sources);
    retired.removeAll(sources.keySet());
  }

  /** Stops wanting a source. Its claim must have been dropped. */
  void revoke(String source) {
    firstOffsets.remove(source);
  }

  /** Notes that all of a source is published, for good. */
  void retire(String source) {
    Claim claim = bySource.get(source);
    if (claim != null) {
      drop(claim);
    }
    revoke(source);
    retired.add(source);
  }

  boolean isRetired(String source) {
    return retired.contains(source);
  }

  /** Whether it is a shared log's, and is for some other process to read. */
  boolean isElsewhere(String source) {
    return !source.startsWith(LocalLog.SOURCE_PREFIX) && !firstOffsets.containsKey(source);
  }

  Set<String> assigned() {
    return Set.copyOf(firstOffsets.keySet());
  }

  boolean hasUnclaimed() {
    return bySource.size() < firstOffsets.size();
  }

  List<Round.Opening> unclaimed(Feed feed) {
    return firstOffsets.entrySet().stream()
        .filter(source -> !bySource.containsKey(source.getKey()))
        .map(
            source ->
                new Round.Opening(
                    source.getKey(),
                    source.getValue(),
                    source.getKey().startsWith(LocalLog.SOURCE_PREFIX),
                    feed.splitting(source.getKey())))
        .toList();
  }

  /** Claims a source as {@code head} has it. Returns null if it is no longer wanted. */
  @Nullable Claim open(String source, Head head, Positions published) {
    Head.Source state = head.sources().get(source);
    if (state == null || !firstOffsets.containsKey(source)) {
      return null;
    }
    Claim claim = new Claim(++lastId, source, state, published);
    bySource.put(source, claim);
    byId.put(claim.id, claim);
    return claim;
  }

  void drop(Claim claim) {
    bySource.remove(claim.source, claim);
    byId.remove(claim.id);
  }

  /** The claim with this id, unless it has been dropped. */
  @Nullable Claim find(int id) {
    return byId.get(id);
  }

  /** Those of these claims that have not been dropped. */
  List<Claim> findAll(Collection<Integer> ids) {
    return ids.stream().map(byId::get).filter(Objects::nonNull).toList();
  }

  @Nullable Claim of(String source) {
    return bySource.get(source);
  }

  List<Claim> all() {
    return List.copyOf(bySource.values());
  }
}
