package dev.baler.format;

import java.util.function.BooleanSupplier;

/** Rows with no bytes and no times, for an encoder that gets their cells by another way. */
public record Steps(BooleanSupplier advance) implements Rows {
  @Override
  public boolean next() {
    return advance.getAsBoolean();
  }

  @Override
  public byte[] bytes() {
    return new byte[0];
  }

  @Override
  public int offset() {
    return 0;
  }

  @Override
  public int length() {
    return 0;
  }

  @Override
  public long timeMicros() {
    return 0;
  }

  @Override
  public long receivedMicros() {
    return 0;
  }
}
