package dev.baler.settings;

import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalLong;

/**
 * What the gateway's core needs to know.
 *
 * @param diskBudgetBytes when empty, a share of the space free in {@code dataDir}
 * @param defaults the settings of a stream that {@code streams} does not name
 */
public record Settings(
    StoreSettings store,
    Path dataDir,
    long memoryBudgetBytes,
    OptionalLong diskBudgetBytes,
    boolean autoCreateStreams,
    Limits limits,
    StreamSettings defaults,
    Map<String, StreamSettings> streams) {

  public StreamSettings stream(String name) {
    return streams.getOrDefault(name, defaults);
  }

  /** The folder that holds a stream's rows. */
  public Location tableOf(String name) {
    Location own = stream(name).location();
    return own != null ? own : store.destination().resolve(name);
  }
}
