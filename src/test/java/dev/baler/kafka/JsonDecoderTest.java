package dev.baler.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baler.event.EventSink;
import dev.baler.event.Rejection;
import dev.baler.settings.FieldPath;
import dev.baler.settings.InputSettings;
import dev.baler.settings.KafkaSettings;
import dev.baler.settings.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class JsonDecoderTest {
  private static final Splitting PLAIN =
      Splitting.of(KafkaSettings.Format.JSON, InputSettings.DEFAULT, Limits.DEFAULT);

  @Test
  void aRecordMayHoldSeveralEventsAndBadLinesAmongThem() {
    assertThat(decode("{\"a\":1}\nbad\n{\"a\":2}"))
        .containsExactly("{\"a\":1}", "invalid_json bad", "{\"a\":2}");
    assertThat(decode("[{\"a\":1},{\"a\":2}]")).containsExactly("{\"a\":1}", "{\"a\":2}");
  }

  @Test
  void aRecordWithNoEventOrABrokenArrayIsOneRejectedRecord() {
    assertThat(decode("one\ntwo\nthree")).containsExactly("invalid_json one\ntwo\nthree");
    assertThat(decode("[{\"a\":1},")).containsExactly("invalid_json [{\"a\":1},");
  }

  @Test
  void droppedFieldsAreInNoEventAndNoPayload() {
    assertThat(decode("{\"a\":1,\"secret\":2}", "secret")).containsExactly("{\"a\":1}");
    assertThat(decode("{\"secret\":\nbad\nworse", "secret"))
        .singleElement()
        .asString()
        .doesNotContain("secret");
  }

  @Test
  void metadataJoinsAnyObjectAndCanBeDroppedInPartOrWhole() {
    String metadata = "\"_kafka\":{\"topic\":\"t\",\"partition\":0,\"offset\":7,\"headers\":[]}";

    assertThat(decodeWithMetadata("{ } {\"a\":{} }", "_kafka.key"))
        .containsExactly("{" + metadata + "}", "{\"a\":{}," + metadata + "}");
    assertThat(decodeWithMetadata("{\"a\":1}", "_kafka")).containsExactly("{\"a\":1}");
  }

  @Test
  void aSplittingReadsBackAsItWasStored() {
    Splitting odd =
        new Splitting(KafkaSettings.Format.JSON, new FieldPath(List.of("a b", "c.d/e\n")), 1024, 5);

    assertThat(Splitting.parse(odd.stored())).isEqualTo(odd);
    assertThat(Splitting.parse(PLAIN.stored())).isEqualTo(PLAIN);
    assertThatThrownBy(() -> Splitting.parse("protobuf")).hasMessageContaining("newer Baler");
  }

  private static List<String> decode(String value, String... dropFields) {
    return items(
        new JsonDecoder(PLAIN, Arrays.stream(dropFields).map(FieldPath::parse).toList(), null),
        value);
  }

  private static List<String> decodeWithMetadata(String value, String dropField) {
    List<FieldPath> drops = List.of(FieldPath.parse(dropField));
    return items(new JsonDecoder(PLAIN, drops, new Metadata(drops)), value);
  }

  private static List<String> items(RecordDecoder decoder, String value) {
    List<String> items = new ArrayList<>();
    decoder
        .decode(new ConsumerRecord<>("t", 0, 7, "key".getBytes(UTF_8), value.getBytes(UTF_8)))
        .replay(
            new EventSink() {
              @Override
              public void event(byte[] bytes, int offset, int length) {
                items.add(new String(bytes, offset, length, UTF_8));
              }

              @Override
              public void rejected(
                  Rejection rejection, int line, byte[] bytes, int offset, int length) {
                items.add(
                    rejection.reason().code() + " " + new String(bytes, offset, length, UTF_8));
              }
            });
    return items;
  }
}
