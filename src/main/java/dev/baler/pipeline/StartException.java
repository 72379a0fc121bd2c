package dev.baler.pipeline;

import org.jspecify.annotations.Nullable;

/** The gateway cannot start. The message names the cause and the fix, and is shown as it is. */
public final class StartException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public StartException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
