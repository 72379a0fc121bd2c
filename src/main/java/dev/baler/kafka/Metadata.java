package dev.baler.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Utf8;
import dev.baler.event.BodySplitter;
import dev.baler.settings.FieldPath;
import dev.baler.settings.InputSettings;
import dev.baler.settings.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Writes the {@code _kafka} field of a record's events. */
final class Metadata {
  private static final String FIELD = "_kafka";

  private final ObjectMapper mapper = new ObjectMapper();
  private final @Nullable BodySplitter dropper;

  /** Fields under {@code _kafka} can be dropped like any other. */
  Metadata(List<FieldPath> dropFields) {
    boolean drops = dropFields.stream().anyMatch(path -> path.keys().get(0).equals(FIELD));
    InputSettings input = new InputSettings(null, dropFields, Duration.ZERO);
    this.dropper = drops ? new BodySplitter(input, Limits.DEFAULT) : null;
  }

  /** A JSON object that has that one field, or none if it is dropped. */
  byte[] of(ConsumerRecord<byte[], byte[]> record) {
    ObjectNode json = mapper.createObjectNode();
    ObjectNode kafka = json.putObject(FIELD).put("topic", record.topic());
    kafka.put("partition", record.partition()).put("offset", record.offset());
    putBytes(kafka, "key", record.key());
    ArrayNode headers = kafka.putArray("headers");
    for (Header header : record.headers()) {
      putBytes(headers.addObject().put("key", header.key()), "value", header.value());
    }
    try {
      byte[] whole = mapper.writeValueAsBytes(json);
      return dropper == null ? whole : dropper.keepable(whole, whole.length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** One object with the fields of an event, and then those of {@code metadata}. */
  static byte[] join(byte[] event, int offset, int length, byte[] metadata) {
    int eventEnd = membersEnd(event, offset, offset + length);
    int metadataEnd = membersEnd(metadata, 0, metadata.length);
    ByteArrayOutputStream joined = new ByteArrayOutputStream(length + metadata.length);
    joined.write(event, offset, eventEnd - offset);
    if (metadataEnd > 1) {
      if (event[eventEnd - 1] != '{') {
        joined.write(',');
      }
      joined.write(metadata, 1, metadataEnd - 1);
    }
    joined.write('}');
    return joined.toByteArray();
  }

  /** Where an object's last member ends, or its opening brace if it has none. */
  private static int membersEnd(byte[] object, int start, int end) {
    return beforeSpace(object, start, beforeSpace(object, start, end) - 1);
  }

  private static int beforeSpace(byte[] bytes, int start, int end) {
    int at = end;
    while (at > start && Byte.toUnsignedInt(bytes[at - 1]) <= ' ') {
      at--;
    }
    return at;
  }

  /** Bytes that are not text go to a field of their own, so that neither kind is damaged. */
  private static void putBytes(ObjectNode json, String name, byte @Nullable [] bytes) {
    if (bytes != null && Utf8.isWellFormed(bytes)) {
      json.put(name, new String(bytes, UTF_8));
    } else if (bytes != null) {
      json.put(name + "_base64", bytes);
    }
  }
}
