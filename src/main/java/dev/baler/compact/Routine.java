package dev.baler.compact;

import dev.baler.compact.Packing.Facts;
import dev.baler.compact.Packing.Partition;
import dev.baler.store.Store.Listed;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * What a scheduled run takes from a plain directory.
 *
 * @param minAge younger files are left, unless they are merged ones
 */
public record Routine(Packing packing, Duration minAge, Instant now) {
  /** The files whose footers are worth reading: small, old enough, and not alone in that. */
  List<Listed> candidates(List<Listed> files) {
    List<Listed> ripe =
        files.stream()
            .filter(file -> packing.sizing().isSmall(file.sizeBytes()))
            .filter(file -> MergedNames.isMerged(file.key()) || age(file).compareTo(minAge) >= 0)
            .toList();
    Map<String, Long> counts =
        ripe.stream()
            .collect(
                Collectors.groupingBy(file -> Keys.folderOf(file.key()), Collectors.counting()));
    return ripe.stream()
        .filter(file -> counts.getOrDefault(Keys.folderOf(file.key()), 0L) > 1)
        .toList();
  }

  /** Cuts files that could be merged down to the groups that are due, given all in the tree. */
  Function<List<Input>, List<List<Input>>> chooser(List<Listed> files) {
    Map<String, Duration> idle = new HashMap<>();
    files.forEach(
        file ->
            idle.merge(Keys.folderOf(file.key()), age(file), (a, b) -> a.compareTo(b) < 0 ? a : b));

    return inputs ->
        packing.plan(
            List.of(
                new Partition<>(
                    inputs, idle.getOrDefault(Keys.folderOf(inputs.get(0).key()), Duration.ZERO))),
            input -> new Facts(input.key(), input.sizeBytes(), input.rows()));
  }

  private Duration age(Listed file) {
    return file.modified().isAfter(now) ? Duration.ZERO : Duration.between(file.modified(), now);
  }
}
