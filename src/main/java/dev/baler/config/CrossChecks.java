package dev.baler.config;

import dev.baler.settings.Location;
import dev.baler.settings.Settings;
import dev.baler.settings.SettingsException;
import java.util.Optional;

/** The checks that need more than one setting's value. */
final class CrossChecks {
  private CrossChecks() {}

  static void check(Configuration configuration) {
    Settings settings = configuration.gateway();
    checkDataDir(settings);
    settings.streams().keySet().forEach(stream -> checkLocation(settings, stream));
    if (configuration.tls() != null) {
      TlsCheck.check(configuration.tls());
    }
  }

  private static void checkLocation(Settings settings, String stream) {
    Optional<String> other = settings.overlapOf(stream);
    if (other.isPresent()) {
      throw new SettingsException(
          "baler.streams.%s would be written to %s, which overlaps %s; give it a location of its own"
              .formatted(stream, settings.tableOf(stream), other.get()));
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
