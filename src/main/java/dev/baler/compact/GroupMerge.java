package dev.baler.compact;

import dev.baler.compact.Input.Fate;
import dev.baler.compact.Input.Tree;
import dev.baler.compact.Plan.Group;
import dev.baler.compact.Survey.Purpose;
import dev.baler.store.BulkStore;
import dev.baler.store.Ranges;
import dev.baler.store.Store.Listed;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;

/** Merges given files into local ones, for a caller that has its own way to swap them. */
public final class GroupMerge {
  /**
   * What the merged files are to look like.
   *
   * @param codec Snappy, Zstandard or gzip; null for the inputs' commonest
   * @param ids null to match columns by name
   * @param metadata added to each footer
   */
  public record Shape(
      long targetBytes,
      @Nullable CompressionCodec codec,
      @Nullable FieldIds ids,
      Map<String, String> metadata) {}

  /** Some inputs cannot be merged. The others may be tried again without them. */
  public static final class UnfitFiles extends Exception {
    private static final long serialVersionUID = 1L;

    private final TreeMap<String, String> reasons;

    private UnfitFiles(Map<String, String> reasons) {
      super("cannot merge " + new TreeMap<>(reasons).firstEntry(), null, false, false);
      this.reasons = new TreeMap<>(reasons);
    }

    /** By key. */
    public Map<String, String> reasons() {
      return Map.copyOf(reasons);
    }
  }

  private final Path tempDir;
  private final Limits limits;

  public GroupMerge(Path tempDir, Limits limits) {
    this.tempDir = tempDir;
    this.limits = limits;
  }

  /**
   * Gives {@code finished} files that together hold exactly the rows of {@code files}, in their
   * order. All but the last are within 10% of the target; files whose types conflict make a series
   * of their own. After any exception, discard what {@code finished} was given.
   *
   * @param files with exact sizes, and keys that {@code source} knows; their times are not used
   * @param finished called on this thread; the file is deleted when it returns
   */
  public void merge(Ranges source, List<Listed> files, Shape shape, Consumer<Merged> finished)
      throws UnfitFiles {
    boolean local = source instanceof BulkStore store && Workers.isLocal(store.location());
    try (Bench bench = Bench.open(tempDir, limits, local, Progress.NONE)) {
      Leftovers unfit = new Leftovers(new HashSet<>());

      List<Input> inputs =
          new Survey(bench, Purpose.MERGE, shape.ids())
              .of(new Tree(source, local, Fate.COPIED), files, unfit);
      if (inputs.size() < files.size()) {
        Map<String, String> reasons = new TreeMap<>();
        unfit.byReason().values().forEach(reasons::putAll);
        throw new UnfitFiles(reasons);
      }
      for (Group group : Planner.groups(inputs, shape)) {
        Merger merger =
            new Merger(
                group.inputs(),
                group.recipe(),
                bench,
                (input, why) -> {
                  throw new Spoiled(input, why);
                });
        for (int left = group.inputs().size(); left > 0; ) {
          left -= merger.next(finished).size();
        }
      }
    } catch (Spoiled e) {
      throw new UnfitFiles(Map.of(e.input.key(), String.valueOf(e.getMessage())));
    }
  }
}
