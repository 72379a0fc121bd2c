package dev.baler.compact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baler.compact.Options.Sizing;
import dev.baler.settings.SettingsException;
import dev.baler.testing.Duck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which files go where. */
class CompactionTest {
  private static final List<String> KEYS =
      List.of(
          "dt=1/run-a/x=7/1.parquet",
          "dt=1/run-a/x=7/2.parquet",
          "dt=1/run-b/x=7/3.parquet",
          "dt=2/4.parquet",
          "loose/5.parquet");

  @TempDir Path tree;
  @TempDir Path output;

  @BeforeEach
  void makeTree() {
    for (int i = 0; i < KEYS.size(); i++) {
      Trees.write(tree.resolve(KEYS.get(i)), Trees.noise(i * 10L, 10));
    }
  }

  @Test
  void inPlaceMergesTheSmallFilesOfEachFolder() throws IOException {
    Trees.write(tree.resolve("dt=1/run-a/x=7/large.parquet"), Trees.noise(100, 5000));
    List<Object> before = Trees.rows(tree);
    Files.move(tree.resolve(KEYS.get(0)), tree.resolve("dt=1/run-a/x=7/000000_0"));

    assertThat(Trees.run(Trees.options(tree, null, new Sizing(1 << 20, 64 << 10), null)))
        .contains("Merged 2 files", "with 20 rows");

    assertThat(Trees.parquet(tree))
        .hasSize(5)
        .containsAll(KEYS.subList(2, 5))
        .contains("dt=1/run-a/x=7/large.parquet");
    assertThat(Trees.rows(tree)).isEqualTo(before);
  }

  @Test
  void filesWithNoRowsAreMergedToo() {
    for (String key : List.of("none/a.parquet", "none/b.parquet", "dt=2/a.parquet")) {
      Trees.write(tree.resolve(key), Trees.noise(0, 0));
    }

    assertThat(Trees.inPlace(tree)).contains("Merged 6 files", "into 3 files", "with 30 rows");
    assertThat(Duck.types(Duck.table(tree.resolve("none")))).containsOnlyKeys("id", "noise");
  }

  @Test
  void anOutputKeepsPartitionsAndOldPaths() {
    Map<String, Integer> before = Trees.snapshot(tree);

    Trees.run(Trees.options(tree, output, Trees.USUAL, "origin"));

    assertThat(Trees.parquet(output).stream().map(Keys::folderOf))
        .containsExactly("", "dt=1/x=7", "dt=2");
    assertThat(
            Duck.column(
                "select origin from read_parquet('%s/**/*.parquet', hive_partitioning = false) where id %% 10 = 9 order by id"
                    .formatted(output)))
        .isEqualTo(KEYS);
    assertThat(Trees.snapshot(tree)).isEqualTo(before);
  }

  @Test
  void aLaterRunAddsOnlyWhatIsNewAndLeavesOneSmallFile() {
    Options options = Trees.options(tree, output, Trees.USUAL, "origin");
    Trees.run(options);
    Map<String, Integer> first = Trees.snapshot(output);
    assertThat(Trees.run(options)).isEqualTo("Nothing to merge.");
    assertThat(Trees.snapshot(output)).isEqualTo(first);

    Trees.write(tree.resolve("dt=2/more/6.parquet"), Trees.noise(50, 10));
    Trees.run(options);

    assertThat(Trees.parquet(output)).hasSize(3);
    assertThat(
            Duck.column(
                "select origin || ' ' || count(*) from "
                    + Duck.table(output.resolve("dt=2"))
                    + " group by origin order by 1"))
        .containsExactly("dt=2/4.parquet 10", "dt=2/more/6.parquet 10");
  }

  @Test
  void aSourceThatChangedAfterItWasCopiedIsReported() {
    Trees.into(tree, output);
    Trees.write(tree.resolve("dt=2/4.parquet"), Trees.noise(1000, 11));

    Report report = Trees.compaction(Trees.options(tree, output, Trees.USUAL, null)).run();

    assertThat(report.lines())
        .contains("  dt=2/4.parquet: the output has its rows as they were before");
    assertThat(report.withheldCount()).isEqualTo(1);
  }

  @Test
  void anOutputThatCouldEndUpWrongIsRefused() throws IOException {
    assertThatThrownBy(() -> Trees.into(tree, tree.resolve("new")))
        .hasMessageContaining("overlaps");
    Path foreign = Trees.write(output.resolve("dt=2/other.parquet"), Trees.noise(0, 1));
    assertThatThrownBy(() -> Trees.into(tree, output))
        .hasMessageContaining("was not put there by a copy");
    Files.delete(foreign);

    Trees.into(tree, output);
    assertThatThrownBy(() -> Trees.into(tree.resolve("dt=1"), output))
        .hasMessageContaining("holds a copy of");
    Trees.inPlace(tree);
    assertThatThrownBy(() -> Trees.into(tree, output))
        .hasMessageContaining("has been compacted or retyped since it was copied");
    Files.delete(output.resolve(Trees.parquet(output).get(0)));
    assertThatThrownBy(() -> Trees.into(tree, output)).hasMessageContaining("has 0 of the 10 rows");
  }

  @Test
  void aPathColumnNeverReplacesData() {
    assertThatThrownBy(() -> Trees.run(Trees.options(tree, output, Trees.USUAL, "Noise")))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("already have a column 'Noise'");
    assertThat(Trees.snapshot(output)).isEmpty();
  }

  @Test
  void aDryRunShowsThePlanAndTheVariants() {
    Trees.write(tree.resolve("dt=2/odd.parquet"), "select 'x' id, [1.5::double] l");
    Map<String, Integer> before = Trees.snapshot(tree);

    Report report =
        Trees.compaction(Trees.options(tree, output.resolve("new"), Trees.USUAL, null)).dryRun();

    assertThat(String.join("\n", report.lines()))
        .contains(
            "Would merge 6 files",
            "into about 4 files, in 3 folders",
            "dt=1/x=7: 3 files",
            "2 schema variants",
            "1 file like dt=2/odd.parquet: id string, l list(",
            "dt=2: column id is");
    assertThat(Trees.snapshot(tree)).isEqualTo(before);
    assertThat(output).isEmptyDirectory();
  }

  @Test
  void aDamagedJournalStopsTheRun() throws IOException {
    Files.writeString(tree.resolve("dt=2").resolve(Journal.NAME), "{\"format\":1,");
    assertThatThrownBy(() -> Trees.inPlace(tree))
        .isInstanceOf(CompactionException.class)
        .hasMessageContaining("is damaged");
    Files.writeString(tree.resolve("dt=2").resolve(Journal.NAME), "{\"format\":2}");
    assertThatThrownBy(() -> Trees.inPlace(tree)).hasMessageContaining("newer Baler");
    assertThat(Trees.parquet(tree)).isEqualTo(KEYS);
  }

  @Test
  void theTemporaryFilesOfAKilledRunAreRemoved() throws IOException {
    Files.createFile(Files.createDirectory(output.resolve("baler-compact-1")).resolve("lock"));
    try (Scratch live = Scratch.in(output)) {
      Scratch.in(output).close();
      assertThat(output.toFile().list()).containsExactly(live.folder().getFileName().toString());
    }
    assertThat(output).isEmptyDirectory();
  }
}
