package dev.baler.pipeline;

import dev.baler.buffer.Accumulators;
import dev.baler.buffer.DiskBudget;
import dev.baler.ledger.Lake;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;

/**
 * What the stages of one stream's pipeline share.
 *
 * @param disk the stream's part of the disk budget
 */
record Workshop(
    Blueprint blueprint,
    Plant plant,
    Lake lake,
    DiskBudget.Account disk,
    Loop loop,
    Claims claims,
    Accumulators accumulators,
    Bales bales,
    Trouble trouble,
    Tally tally) {
  private static final Logger LOG = Logger.getLogger(Workshop.class);

  /**
   * Drops some claims, with their waiting rows and every uncommitted file that holds them. Their
   * sources, if still assigned, are then read again from their floors.
   */
  void startOver(Collection<Integer> claimIds) {
    if (claimIds.isEmpty()) {
      return;
    }
    Set<Integer> dropped = new HashSet<>(claimIds);
    bales.withdraw(dropped).forEach(this::discard);
    claims.findAll(dropped).forEach(claims::drop);
    accumulators.drop(dropped::contains);
  }

  /** Removes a staged file in the background. That is always safe, and never needed. */
  void discard(Bales.Staged staged) {
    loop.offload(
        plant.io(),
        Executors.callable(() -> lake.store(staged.bale().area()).discard(staged.file())),
        done -> {},
        failure -> LOG.debugf("Left for the next sweep: %s", failure.getMessage()));
  }
}
