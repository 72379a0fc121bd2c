package dev.baler.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.settings.Limits;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordsPathTest {
  private static final String A = "{\"a\":1}";
  private static final String B = "{\"r\":[{\"inner\":2}]}";

  private final BodySplitter splitter = Split.splitter("r", Limits.DEFAULT);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"before\":{\"r\":[{}]},\"r\":[" + A + "," + B + "],\"after\":1}",
        "{\"r\":[" + A + "]}\n{\"r\":[]}\n{\"r\":[" + B + "]}",
        "[{\"r\":[" + A + "]},{ \"r\" : [ " + B + " ] }]",
        "{\"r\":[{}],\"\\u0072\":[" + A + "," + B + "]}"
      })
  void wrappersGiveTheirElements(String body) {
    Split split = Split.of(splitter, body);
    assertThat(split.events()).containsExactly(A, B);
    assertThat(split.rejected()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {A, "{}", "{\"r\":null}", "{\"r\":" + A + "}"})
  void anObjectWithNoArrayThereIsAnEventItself(String body) {
    assertThat(Split.of(splitter, body).events()).containsExactly(body);
  }

  @Test
  void aCutWrapperAmongOthersIsABadLine() {
    String cut = "{\"r\":[" + A + ",";
    Split split = Split.of(splitter, cut + "\n{\"r\":[" + A + ",5]}");
    assertThat(split.events()).containsExactly(A);
    assertThat(split.summaries()).containsExactly("1 invalid_json " + cut, "2 not_an_object 5");
  }

  @Test
  void aCutWrapperWithAnElementOnEachLineIsABrokenArray() {
    Verdict verdict =
        Split.of(splitter, "{\"r\":[" + A + ",\n" + A + ",\n" + A + ",\n{\"a").verdict();
    assertThat(verdict.rejection().message()).startsWith("the array is broken");
    assertThat(verdict.line()).isEqualTo(1);
  }

  @Test
  void aLargeWrapperIsSplitInPlace() {
    int count = 2_000_000;
    byte[] body = ("{\"r\":[" + (A + ",").repeat(count - 1) + A + "]}").getBytes(UTF_8);
    int[] events = {0};
    EventSink counter =
        new EventSink() {
          @Override
          public void event(byte[] bytes, int offset, int length) {
            events[0]++;
          }

          @Override
          public void rejected(Rejection why, int line, byte[] bytes, int offset, int length) {
            throw new AssertionError(why.message());
          }
        };
    assertThat(body.length).isGreaterThan(Limits.DEFAULT.eventBytes());
    assertThat(Allocation.bytesOf(() -> splitter.split(body, body.length, counter)))
        .isLessThan(body.length / 10);
    assertThat(events[0]).isEqualTo(count);
  }
}
