package dev.baler.cli;

import dev.baler.config.ConfigLoader;
import dev.baler.config.Configuration;
import java.nio.file.Path;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of every command that reads the settings. */
final class ConfigOption {
  private static final Logger LOG = Logger.getLogger(ConfigOption.class);

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description = "The settings. Default: ./baler.yaml, if there is one.")
  @Nullable Path file;

  Configuration load() {
    return new ConfigLoader(System.getenv(), Runtime.getRuntime().maxMemory(), LOG::warn)
        .load(file);
  }
}
