package dev.baler.pipeline;

import dev.baler.buffer.Mark;
import dev.baler.ledger.Head;
import dev.baler.ledger.Manifest;
import dev.baler.ledger.Positions;
import dev.baler.ledger.Round;
import dev.baler.schema.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out what a stream can ask of its ledger now. */
final class Proposals {
  private final Workshop shop;
  private final SeenKeys seenKeys;

  Proposals(Workshop shop, SeenKeys seenKeys) {
    this.shop = shop;
    this.seenKeys = seenKeys;
  }

  /** Takes all the staged files into one commit. Null if there are none. */
  Round.@Nullable Commit commit() {
    Columns columns = uniteColumns();
    Map<String, String> tips = new TreeMap<>();
    List<Manifest.File> files = new ArrayList<>();
    for (Bales.Staged staged : shop.bales().beginCommit()) {
      Bale bale = staged.bale();
      Map<String, Positions> positions = new TreeMap<>();
      bale.positions()
          .forEach(
              (id, held) -> {
                Claim claim = Objects.requireNonNull(shop.claims().find(id));
                positions.put(claim.source, held);
                tips.put(claim.source, claim.tip);
              });
      files.add(
          new Manifest.File(
              bale.area(), staged.file(), bale.encoded().rowCount(), positions, bale.entry()));
    }
    return files.isEmpty()
        ? null
        : new Round.Commit(new Manifest(shop.plant().newId(), tips, files), columns);
  }

  /** The floors that can rise. Each stops at the oldest row that is not published. */
  List<Round.Floor> floors(Head head) {
    Map<Integer, Mark> marks = shop.accumulators().marks();
    shop.bales().marks().forEach(mark -> marks.merge(mark.getKey(), mark.getValue(), Mark::older));
    List<Round.Floor> floors = new ArrayList<>();
    for (Claim claim : shop.claims().all()) {
      long current = Objects.requireNonNull(head.sources().get(claim.source)).floor();
      Mark floor = marks.getOrDefault(claim.id, claim.frontier());
      boolean drained = claim.exhausted && !marks.containsKey(claim.id);
      if (floor.offset() > current || drained) {
        Round.Keys keys = seenKeys.save(claim.source, current, floor.offset(), shop.plant()::newId);
        floors.add(
            new Round.Floor(
                claim.source, claim.tip, floor.offset(), floor.receivedMicros(), keys, drained));
      }
    }
    return floors;
  }

  /** Files disagree only if another writer published a column between them; they are made anew. */
  private Columns uniteColumns() {
    Columns united = Columns.EMPTY;
    Columns last = united;
    for (Bales.Staged staged : shop.bales().staged()) {
      Columns own = staged.bale().columns();
      Optional<Columns> next = own.equals(last) ? Optional.of(united) : united.union(own);
      if (next.isEmpty()) {
        shop.startOver(staged.bale().claimIds());
        return uniteColumns();
      }
      united = next.get();
      last = own;
    }
    return united;
  }
}
