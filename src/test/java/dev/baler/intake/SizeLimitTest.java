package dev.baler.intake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baler.settings.Limits;
import org.junit.jupiter.api.Test;

class SizeLimitTest {
  private static final int REQUEST_BYTES = Limits.DEFAULT.requestBytes();

  /** The serial collector reports a heap of 256 MiB as a little less. */
  @Test
  void theDefaultFitsAHeapOf256MiB() {
    assertThat(SizeLimit.ofRequestSize(REQUEST_BYTES, 240 << 20).bytes()).isEqualTo(REQUEST_BYTES);
  }

  @Test
  void aSmallerHeapLowersTheLimitAndSaysSo() {
    SizeLimit limit = SizeLimit.ofRequestSize(REQUEST_BYTES, 128 << 20);

    assertThatThrownBy(() -> limit.check(40 << 20)).hasMessageContaining("-Xmx");
  }
}
