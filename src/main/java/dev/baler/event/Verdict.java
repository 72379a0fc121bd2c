package dev.baler.event;

import org.jspecify.annotations.Nullable;

/**
 * Whether a body could be split. If it is broken, whatever the sink got must be thrown away.
 *
 * @param rejection why the body as a whole is broken; null if it is not
 * @param line where the broken part began
 */
public record Verdict(@Nullable Rejection rejection, int line) {
  static final Verdict SOUND = new Verdict(null, 0);

  public boolean broken() {
    return rejection != null;
  }
}
