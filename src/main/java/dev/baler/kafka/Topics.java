package dev.baler.kafka;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/**
 * Those of a stream's topics that existed when the brokers were asked.
 *
 * @param askedNanos before the question was sent, so whatever was fetched earlier is vouched for
 */
record Topics(Map<String, Topic> byName, long askedNanos) {
  List<TopicPartition> partitions() {
    return byName.values().stream().flatMap(topic -> topic.partitions().stream()).toList();
  }

  String source(TopicPartition partition) {
    return Objects.requireNonNull(byName.get(partition.topic())).source(partition.partition());
  }

  <T> Map<String, T> bySource(Map<TopicPartition, T> values) {
    Map<String, T> bySource = new TreeMap<>();
    values.forEach((partition, value) -> bySource.put(source(partition), value));
    return bySource;
  }

  Set<Uuid> ids() {
    return byName.values().stream().map(Topic::id).collect(Collectors.toSet());
  }

  boolean has(String source) {
    return Topic.idOf(source).filter(ids()::contains).isPresent();
  }
}
