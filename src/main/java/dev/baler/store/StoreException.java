package dev.baler.store;

import org.jspecify.annotations.Nullable;

/** A request to a store failed. The message names the place, the cause and any fix. */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public enum Fault {
    /** The store is down or busy; the same request may work later. */
    UNAVAILABLE,
    /** Somebody has to act: a missing bucket, wrong credentials, a feature that it lacks. */
    MISCONFIGURED
  }

  private final Fault fault;

  public StoreException(Fault fault, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.fault = fault;
  }

  public Fault fault() {
    return fault;
  }
}
