package dev.baler.pipeline;

import dev.baler.format.Encoder;
import dev.baler.format.Encoders;
import dev.baler.ledger.Head;
import dev.baler.ledger.Manifest.Area;
import dev.baler.ledger.Table;
import dev.baler.partition.Layout;
import dev.baler.schema.Columns;
import dev.baler.schema.Shape;
import dev.baler.settings.FileSettings;
import dev.baler.settings.Limits;
import dev.baler.settings.Location;
import dev.baler.settings.SettingsException;
import dev.baler.settings.StreamSettings;
import java.util.Map;

/**
 * What one stream's files are to look like.
 *
 * @param ledger the folder of its ledger
 */
record Blueprint(String name, StreamSettings settings, Limits limits, Location ledger)
    implements Table {

  @Override
  public String layout() {
    String layout = Layout.of(name, settings).describe();
    if (settings.files().format() != FileSettings.Format.PARQUET) {
      layout += ", format: avro";
    }
    return settings.location() == null ? layout : layout + ", location: " + settings.location();
  }

  @Override
  public void verify(Head head) {
    if (head.layout() != null && !head.layout().equals(layout())) {
      throw new SettingsException(
          "stream '"
              + name
              + "' was published with {"
              + head.layout()
              + "}, but its settings now give {"
              + layout()
              + "}, and readers cannot mix the two. Put the old settings back, and use a new"
              + " stream for the new layout.");
    }
    newShape().verify(head.columns());
  }

  @Override
  public byte[] blocker(Area area, Columns columns, long avoidSizeBytes) {
    return encoder(area, columns).empty(avoidSizeBytes);
  }

  Shape newShape() {
    return new Shape(name, settings, limits);
  }

  /** Each file's footer names its ledger, so that a tool given any subfolder can find it. */
  Encoder encoder(Area area, Columns columns) {
    Map<String, String> footer = Map.of("baler.ledger", ledger.toString());
    return switch (area) {
      case TABLE -> Encoders.forEvents(name, settings, limits, columns, footer);
      case REJECTED -> Encoders.forRejected(settings.files(), footer);
    };
  }
}
