package dev.baler.store;

import dev.baler.settings.Location;
import dev.baler.settings.StoreSettings;

/** Opens stores, and owns the clients that they share. Opening touches no disk and no network. */
public final class Stores implements AutoCloseable {
  public Stores(StoreSettings settings) {}

  /** Opens {@code root}, staging in its folder {@code _staged}. */
  public Store open(Location root) {
    return open(root, root.resolve("_staged"));
  }

  public Store open(Location root, Location staging) {
    if (root.kind() != Location.Kind.DIRECTORY) {
      throw new UnsupportedOperationException("only directories so far: " + root);
    }
    return new DirectoryStore(root, staging);
  }

  @Override
  public void close() {}
}
