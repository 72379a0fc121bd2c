package dev.baler.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.store.Store.Stored;
import dev.baler.store.StoreException.Fault;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.jboss.logging.Logger;

/**
 * Proves that a store enforces conditional writes. Some S3-compatible stores accept the conditions
 * and ignore them, and on those two writers would silently overwrite each other's commits.
 */
public final class StoreProbe {
  private static final Logger LOG = Logger.getLogger(StoreProbe.class);

  private final Store store;
  private final String key = "_probe-" + UUID.randomUUID();

  private StoreProbe(Store store) {
    this.store = store;
  }

  /**
   * Writes, swaps and deletes one small object of its own. Any number may run at once.
   *
   * @throws StoreException if the store cannot be reached, or cannot be trusted
   */
  public static void verify(Store store) {
    new StoreProbe(store).run();
  }

  private void run() {
    String first =
        store.swap(key, null, content(1)).orElseThrow(() -> unfit("refused to create an object"));
    try {
      if (store.create(key, content(2))) {
        throw unfit("ignores If-None-Match: it overwrote an object that it was only to create");
      }
      Optional<String> second = store.swap(key, first, content(3));
      if (second.isEmpty()) {
        throw unfit("refused a write whose If-Match named the current version");
      }
      if (store.swap(key, first, content(4)).isPresent()) {
        throw unfit("ignores If-Match: it overwrote an object that had changed");
      }
      Optional<Stored> last = store.read(key);
      if (last.filter(read -> Arrays.equals(read.content(), content(3))).isEmpty()
          || !last.map(Stored::version).equals(second)) {
        throw unfit("did not read back what was last written");
      }
    } finally {
      cleanUp();
    }
  }

  private void cleanUp() {
    try {
      store.delete(key);
    } catch (StoreException e) {
      LOG.warn(e.getMessage());
    }
  }

  private StoreException unfit(String finding) {
    String settings =
        switch (store.location().kind()) {
          case DIRECTORY -> "baler.destination";
          case S3 -> "baler.s3.endpoint";
          case GCS -> "baler.gcs.endpoint";
        };
    return new StoreException(
        Fault.MISCONFIGURED,
        ("The store at %s %s. Baler needs conditional writes to store each event once: upgrade the"
                + " store, or point %s at one that has them.")
            .formatted(store.location(), finding, settings),
        null);
  }

  private static byte[] content(int step) {
    return ("Baler's check of conditional writes, step " + step + "\n").getBytes(UTF_8);
  }
}
