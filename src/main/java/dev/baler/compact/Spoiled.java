package dev.baler.compact;

/** An input proved unfit after some of it had been written, so the merge has to start again. */
final class Spoiled extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final transient Input input;
  final Unfit why;

  Spoiled(Input input, Unfit why) {
    super(why.getMessage(), null, false, false);
    this.input = input;
    this.why = why;
  }
}
