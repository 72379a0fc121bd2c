package dev.baler.pipeline;

import dev.baler.ledger.Head;
import dev.baler.ledger.Lake;
import dev.baler.ledger.Ledger;
import dev.baler.ledger.Round;
import dev.baler.settings.ColumnSettings;
import dev.baler.settings.Settings;
import dev.baler.settings.StreamSettings;
import dev.baler.table.Warehouse;
import java.util.Map;

/** What a command may ask of a stream that this process does not serve. */
public final class Offline {
  private final Settings settings;
  private final Blueprint blueprint;
  private final Ledger ledger;

  /** The stream's declared types are left out, since they may be ahead of what is published. */
  public Offline(
      Settings settings, String stream, Lake lake, Warehouse warehouse, Ledger.Context context) {
    this.settings = settings;
    this.blueprint =
        new Blueprint(
            stream,
            undeclared(settings.stream(stream)),
            settings.limits(),
            lake.ledger().location(),
            settings.stream(stream).table().isIceberg() ? warehouse.table(stream) : null);
    this.ledger = new Ledger(lake, blueprint, context);
  }

  /** Whether a gateway is running on these settings' data directory. */
  public boolean isServed() {
    return DataDir.isTaken(settings.dataDir());
  }

  /** Refuses settings that give other folders or column names than the published ones. */
  public void verify(Head head) {
    blueprint.verify(head);
  }

  /** Publishes the pending commits, as a starting gateway would, and returns the head then. */
  public Head finishCommits() {
    Round.Result result = ledger.run(Round.LOOK);
    return result.unsettled() ? ledger.run(Round.LOOK).head() : result.head();
  }

  private static StreamSettings undeclared(StreamSettings stream) {
    ColumnSettings columns = stream.columns();
    return new StreamSettings(
        stream.location(),
        stream.files(),
        stream.input(),
        stream.time(),
        stream.partitions(),
        new ColumnSettings(
            null, Map.of(), columns.onMismatch(), columns.naming(), columns.kafkaMetadata()),
        stream.table());
  }
}
