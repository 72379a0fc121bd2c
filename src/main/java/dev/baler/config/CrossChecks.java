package dev.baler.config;

import dev.baler.settings.Location;
import dev.baler.settings.Settings;
import dev.baler.settings.SettingsException;

/** The checks that need more than one setting's value. */
final class CrossChecks {
  private CrossChecks() {}

  static void check(Settings settings) {
    checkDataDir(settings);
    for (String stream : settings.streams().keySet()) {
      settings
          .overlapOf(stream)
          .ifPresent(
              other -> {
                throw new SettingsException(
                    "baler.streams.%s would be written to %s, which overlaps %s; give it a location of its own"
                        .formatted(stream, settings.tableOf(stream), other));
              });
    }
  }

  private static void checkDataDir(Settings settings) {
    Location dataDir = Location.of(settings.dataDir());
    Location destination = settings.store().destination();
    if (dataDir.overlaps(destination)) {
      throw new SettingsException(
          "baler.data-dir (%s) and baler.destination (%s) overlap; put them in separate folders"
              .formatted(dataDir, destination));
    }
  }
}
