package dev.baler.kafka;

import dev.baler.avro.AvroReader;
import dev.baler.avro.Decoded;
import dev.baler.avro.RegistryException;
import dev.baler.log.Contents;
import dev.baler.log.LogException;
import java.time.Duration;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads a record's value as one Avro datum, so it is always one item. */
final class AvroDecoder implements RecordDecoder {
  private final AvroReader reader;
  private final @Nullable Metadata metadata;

  AvroDecoder(AvroReader reader, @Nullable Metadata metadata) {
    this.reader = reader;
    this.metadata = metadata;
  }

  @Override
  public Contents decode(ConsumerRecord<byte[], byte[]> record) {
    Decoded decoded = read(record);
    if (decoded instanceof Decoded.Rejected rejected) {
      return Items.rejecting(record, rejected.rejection(), rejected.payload());
    }
    Decoded.Event event = (Decoded.Event) decoded;
    return Items.typed(record, metadata, event.json(), event.type());
  }

  private Decoded read(ConsumerRecord<byte[], byte[]> record) {
    Duration age = Duration.ofMillis(System.currentTimeMillis() - record.timestamp());
    try {
      return reader.read(record.topic(), record.value(), age);
    } catch (RegistryException e) {
      throw new LogException(String.valueOf(e.getMessage()));
    }
  }
}
