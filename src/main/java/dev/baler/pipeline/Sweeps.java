package dev.baler.pipeline;

import dev.baler.ledger.Ledger;
import dev.baler.table.StreamTable;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;

/** Clears away, now and then, what crashes and lost races left in the store. */
final class Sweeps {
  private static final Logger LOG = Logger.getLogger(Sweeps.class);
  private static final Duration INTERVAL = Duration.ofMinutes(30);

  /** No healthy upload takes this long. Sweeping one that does only costs a replay. */
  private static final Duration GARBAGE_AGE = Duration.ofHours(6);

  private final Workshop shop;
  private final Ledger ledger;
  private long nextNanos;

  Sweeps(Workshop shop, Ledger ledger) {
    this.shop = shop;
    this.ledger = ledger;
  }

  void advance() {
    long now = shop.plant().nanos().getAsLong();
    if (now < nextNanos || shop.trouble().isStoreFailing()) {
      return;
    }
    nextNanos = now + INTERVAL.toNanos();
    Instant cutoff = shop.plant().ledger().clock().instant().minus(GARBAGE_AGE);
    shop.loop()
        .offload(
            shop.plant().io(),
            Executors.callable(() -> sweep(cutoff)),
            done -> {},
            failure ->
                LOG.warnf(
                    "Stream '%s' could not sweep: %s",
                    shop.blueprint().name(), failure.getMessage()));
  }

  private void sweep(Instant cutoff) {
    ledger.sweep(cutoff);
    StreamTable iceberg = shop.blueprint().iceberg();
    if (iceberg != null) {
      iceberg.sweep(cutoff);
    }
  }
}
