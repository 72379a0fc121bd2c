package dev.baler.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/** Scans JSON that a test knows to be valid. */
public final class Tapes {
  private Tapes() {}

  public static Tape of(String json) {
    Tape tape = new Tape(64);
    byte[] bytes = json.getBytes(UTF_8);
    assertThat(tape.scan(bytes, 0, bytes.length)).as(json).isTrue();
    return tape;
  }
}
