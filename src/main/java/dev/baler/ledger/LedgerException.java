package dev.baler.ledger;

import org.jspecify.annotations.Nullable;

/** The ledger is damaged, or was written by a newer Baler. The message names the object. */
public final class LedgerException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public LedgerException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
