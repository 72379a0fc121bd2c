package dev.baler.ledger;

import dev.baler.settings.Location;
import dev.baler.store.Store;
import java.util.Map;
import java.util.Optional;

/**
 * A stream's head, for those who are not its pipeline: it can be read, and given notes that never
 * change. To the pipeline that is one more rival writer. Thread-safe, and every method blocks.
 */
public final class Notes {
  private static final int SWAPS_PER_TRY = 5;

  private final Store store;
  private final Shelf shelf;
  private final Ledger.Context context;

  public Notes(Lake lake, Ledger.Context context) {
    this.store = lake.ledger();
    this.shelf = new Shelf(store);
    this.context = context;
  }

  /** The ledger's folder, where others may keep objects of their own. */
  public Store store() {
    return store;
  }

  public Location location() {
    return store.location();
  }

  public Optional<Head> head() {
    return shelf.readHead().map(Shelf.Versioned::head);
  }

  /** Returns a stored head that has all these notes. Of two values for one, the first stays. */
  public Head establish(Map<String, String> notes) {
    context.proveStore().run();
    for (int swaps = 0; swaps < SWAPS_PER_TRY; swaps++) {
      Shelf.Versioned current =
          shelf
              .readHead()
              .orElseGet(() -> new Shelf.Versioned(Head.empty(context.ids().get()), null));
      if (current.version() != null
          && current.head().notes().keySet().containsAll(notes.keySet())) {
        return current.head();
      }
      Head next = current.head().withNotes(notes);
      if (shelf.swapHead(current, next).isPresent()) {
        return next;
      }
    }
    throw Shelf.contested(shelf.name(Shelf.HEAD));
  }
}
