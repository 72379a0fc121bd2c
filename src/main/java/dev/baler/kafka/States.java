package dev.baler.kafka;

import dev.baler.pipeline.StreamState;
import dev.baler.pipeline.StreamState.Events;
import dev.baler.pipeline.StreamState.Failure;
import dev.baler.upkeep.UpkeepState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Puts the states of a stream's parts and instances together. */
final class States {

  private States() {}

  /** A pipeline's state, with what its link knows. */
  static StreamState linked(StreamState state, StreamState.Kafka kafka, Problems problems) {
    List<String> warnings = new ArrayList<>(state.warnings());
    warnings.addAll(problems.advice());
    return new StreamState(
        state.events(),
        state.files(),
        state.columns(),
        state.values(),
        state.commitFailures(),
        state.storeRequests(),
        worst(Arrays.asList(state.lastError(), problems.last())),
        warnings,
        kafka,
        state.upkeep());
  }

  /** A state without what the others can see for themselves, or what changes while it is idle. */
  static StreamState report(StreamState state) {
    return new StreamState(
        state.events(),
        state.files(),
        List.of(),
        state.values(),
        state.commitFailures(),
        Map.of(),
        state.lastError(),
        state.warnings(),
        state.kafka(),
        state.upkeep());
  }

  /** One instance's state, where that of all was wanted. */
  static StreamState partial(StreamState state) {
    List<String> warnings = new ArrayList<>(state.warnings());
    warnings.add(
        "These counts are of one instance, since Kafka or the store did not answer in time.");
    return new StreamState(
        state.events(),
        state.files(),
        state.columns(),
        state.values(),
        state.commitFailures(),
        state.storeRequests(),
        state.lastError(),
        warnings,
        state.kafka(),
        state.upkeep());
  }

  static StreamState sum(
      StreamState own, List<StreamState> others, List<StreamState.Column> columns, int instances) {
    List<StreamState> all = new ArrayList<>(others);
    all.add(own);
    List<StreamState.Kafka> kafka =
        all.stream().map(StreamState::kafka).filter(Objects::nonNull).toList();
    return new StreamState(
        events(all.stream().map(StreamState::events).toList()),
        files(all.stream().map(StreamState::files).toList()),
        columns,
        new StreamState.Values(
            counts(all, state -> state.values().siblings()),
            counts(all, state -> state.values().rescued()),
            total(all, state -> state.values().badTimes())),
        total(all, StreamState::commitFailures),
        own.storeRequests(),
        worst(all.stream().map(StreamState::lastError).toList()),
        all.stream().flatMap(state -> state.warnings().stream()).distinct().toList(),
        new StreamState.Kafka(
            Objects.requireNonNull(own.kafka()).lag(),
            total(kafka, StreamState.Kafka::lost),
            total(kafka, StreamState.Kafka::tombstones),
            total(kafka, StreamState.Kafka::partitions),
            instances),
        UpkeepState.sum(all.stream().map(StreamState::upkeep).filter(Objects::nonNull).toList()));
  }

  private static Events events(List<Events> all) {
    return new Events(
        total(all, Events::accepted),
        total(all, Events::waiting),
        total(all, Events::written),
        counts(all, Events::rejected),
        total(all, Events::repeats),
        total(all, Events::forgottenKeys),
        Collections.max(all.stream().map(Events::oldestWaiting).toList()),
        all.stream().mapToDouble(Events::acceptedPerSecond).sum(),
        all.stream()
            .flatMap(events -> events.recentRejects().stream())
            .sorted(Comparator.comparing(StreamState.Reject::received).reversed())
            .limit(StreamState.RECENT_REJECTS)
            .toList());
  }

  private static StreamState.Files files(List<StreamState.Files> all) {
    return new StreamState.Files(
        total(all, StreamState.Files::count),
        total(all, StreamState.Files::bytes),
        counts(all, StreamState.Files::byTrigger),
        counts(all, StreamState.Files::bySize),
        all.stream()
            .flatMap(files -> files.recent().stream())
            .sorted(Comparator.comparing(StreamState.File::published).reversed())
            .limit(StreamState.RECENT_FILES)
            .toList());
  }

  /** One that is still going on, or else the latest. */
  private static @Nullable Failure worst(List<@Nullable Failure> failures) {
    return failures.stream()
        .filter(Objects::nonNull)
        .max(Comparator.comparing(Failure::ongoing).thenComparing(Failure::at))
        .orElse(null);
  }

  private static <T> long total(List<T> all, ToLongFunction<T> count) {
    return all.stream().mapToLong(count).sum();
  }

  private static <T> Map<String, Long> counts(List<T> all, Function<T, Map<String, Long>> part) {
    Map<String, Long> counts = new TreeMap<>();
    all.forEach(
        one -> part.apply(one).forEach((key, count) -> counts.merge(key, count, Long::sum)));
    return counts;
  }
}
