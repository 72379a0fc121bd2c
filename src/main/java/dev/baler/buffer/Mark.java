package dev.baler.buffer;

/** The oldest of some rows of one owner: the floor of their source cannot pass it. */
public record Mark(long offset, long receivedMicros, long readNanos) {
  public Mark older(Mark other) {
    return other.offset < offset ? other : this;
  }
}
