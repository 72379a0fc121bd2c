package dev.baler.kafka;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.baler.log.LogException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the brokers what a channel cannot tell: SmallRye has no admin client to lend, and only that
 * shows a topic's id. Every method blocks, and throws a {@link LogException} in the user's words.
 */
final class Brokers implements AutoCloseable {
  private final Clients clients;
  private @Nullable Admin admin;
  private boolean closed;

  Brokers(Clients clients) {
    this.clients = clients;
  }

  int count() {
    return get(admin().describeCluster().nodes()).size();
  }

  Set<String> topicNames() {
    return get(admin().listTopics().names());
  }

  /** Leaves out those that do not exist. */
  Topics describe(Collection<String> names) {
    long askedNanos = System.nanoTime();
    Map<String, Topic> topics = new TreeMap<>();
    admin()
        .describeTopics(names)
        .topicNameValues()
        .forEach(
            (name, answer) ->
                unless(UnknownTopicOrPartitionException.class, answer)
                    .map(
                        found ->
                            new Topic(
                                name,
                                found.topicId(),
                                found.partitions().size(),
                                replicationOf(found)))
                    .ifPresent(topic -> topics.put(name, topic)));
    return new Topics(topics, askedNanos);
  }

  boolean exists(Uuid topicId) {
    var answer = admin().describeTopics(TopicCollection.ofTopicIds(List.of(topicId)));
    return unless(UnknownTopicIdException.class, answer.allTopicIds()).isPresent();
  }

  Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Where a reader of committed records would stop now: before any open transaction. */
  Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  Map<TopicPartition, Long> highWatermarks(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** The first offset at or after a time, or the end if there is none. */
  Map<TopicPartition, Long> offsetsAt(Collection<TopicPartition> partitions, Instant time) {
    Map<TopicPartition, Long> offsets = ends(partitions);
    OffsetSpec spec = OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()));
    offsets.putAll(
        Maps.filterValues(offsets(partitions, spec, IsolationLevel.READ_COMMITTED), n -> n >= 0));
    return offsets;
  }

  Map<TopicPartition, OffsetAndMetadata> committed(String group) {
    var answer = admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata();
    return Maps.filterValues(
        unless(GroupIdNotFoundException.class, answer).orElse(Map.of()), Objects::nonNull);
  }

  /** The client ids of a group's live members. */
  List<String> members(String group) {
    return unless(
            GroupIdNotFoundException.class, admin().describeConsumerGroups(List.of(group)).all())
        .stream()
        .flatMap(groups -> groups.values().stream())
        .flatMap(description -> description.members().stream())
        .map(MemberDescription::clientId)
        .toList();
  }

  /** It is no failure if another instance was first. */
  void create(NewTopic topic, CreateTopicsOptions options) {
    unless(
        TopicExistsException.class,
        admin().createTopics(List.of(topic), options).all().thenApply(made -> topic));
  }

  Map<String, String> configOf(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Map<String, String> config = new HashMap<>();
    get(admin().describeConfigs(List.of(resource)).all())
        .values()
        .forEach(all -> all.entries().forEach(entry -> config.put(entry.name(), entry.value())));
    return config;
  }

  void deleteBefore(Map<TopicPartition, Long> offsets) {
    admin()
        .deleteRecords(Maps.transformValues(offsets, RecordsToDelete::beforeOffset))
        .lowWatermarks()
        .values()
        .forEach(this::get);
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
  }

  private static int replicationOf(TopicDescription topic) {
    return topic.partitions().stream().mapToInt(p -> p.replicas().size()).min().orElse(0);
  }

  private Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    if (!partitions.isEmpty()) {
      Map<TopicPartition, OffsetSpec> wanted = Maps.toMap(partitions, unused -> spec);
      get(admin().listOffsets(wanted, new ListOffsetsOptions(isolation)).all())
          .forEach((partition, found) -> offsets.put(partition, found.offset()));
    }
    return offsets;
  }

  /** Made on first use, and again until that works: the brokers' names may not resolve yet. */
  private synchronized Admin admin() {
    if (closed) {
      throw new LogException("Baler is shutting down");
    }
    if (admin == null) {
      try {
        admin = Admin.create(clients.admin());
      } catch (KafkaException e) {
        throw new LogException(clients.explain(e));
      }
    }
    return admin;
  }

  private <T> Optional<T> unless(Class<? extends KafkaException> absence, KafkaFuture<T> answer) {
    try {
      return Optional.of(get(answer));
    } catch (LogException e) {
      if (absence.isInstance(e.getCause())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private <T> T get(KafkaFuture<T> answer) {
    try {
      return Objects.requireNonNull(Uninterruptibles.getUninterruptibly(answer));
    } catch (ExecutionException e) {
      throw new LogException(clients.explain(e), Objects.requireNonNullElse(e.getCause(), e));
    }
  }
}
