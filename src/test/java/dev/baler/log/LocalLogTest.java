package dev.baler.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterators;
import dev.baler.buffer.DiskBudget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalLogTest {
  /** Gives segments of 1 KiB. */
  private static final long BUDGET_BYTES = 32 << 10;

  @TempDir Path directory;

  private DiskBudget budget;
  private DiskBudget.Account disk;

  @Test
  void everyStartWritesANewSourceAndOldOnesAreReadFirst() {
    append(open(), "a", "b");
    append(open(), "c");
    LocalLog log = open();

    assertThat(log.feed().ends().values()).containsExactly(2L, 1L);
    assertThat(log.feed().unreadEvents()).isEqualTo(3);
    assertThat(Reading.of(log).events).containsExactly("a", "b", "c");
    assertThat(log.feed().unreadEvents()).isZero();
  }

  @Test
  void readingCanBeginAtAnyOffsetOfAnySegment() {
    LocalLog log = open();
    List<String> events = numbered(60);
    append(log, events.toArray(String[]::new));
    assertThat(segments()).hasSizeGreaterThan(3);

    for (int offset = 0; offset <= events.size(); offset++) {
      assertThat(Reading.from(open(), offset).events).isEqualTo(events.subList(offset, 60));
    }
  }

  @Test
  void nothingIsAcknowledgedOrReadBeforeItIsWrittenAndWaitingAppendsShareAGroup() {
    Queue<Runnable> tasks = new ArrayDeque<>();
    budget = new DiskBudget(1 << 30);
    LocalLog log = new LocalLog(directory, budget, budget.account(), tasks::add);
    List<CompletableFuture<Void>> appends =
        numbered(3).stream().map(event -> log.append(batch(event))).toList();
    List<List<Long>> endsAtAcknowledgement = new ArrayList<>();
    var unused =
        appends
            .get(0)
            .thenRun(() -> endsAtAcknowledgement.add(List.copyOf(log.feed().ends().values())));
    assertThat(appends).noneMatch(CompletableFuture::isDone);
    assertThat(log.feed().ends()).isEmpty();

    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }

    assertThat(appends).allSatisfy(append -> assertThat(append).isCompleted());
    assertThat(endsAtAcknowledgement).containsExactly(List.of(3L));
  }

  @Test
  void aTailTornAtAnyByteIsCutAndAllBeforeItSurvives() throws IOException {
    LocalLog log = open();
    append(log, "first");
    Path segment = segments().get(0);
    long firstEnd = Files.size(segment);
    append(log, "second");
    byte[] whole = Files.readAllBytes(segment);

    for (int length = 0; length < whole.length; length++) {
      Files.write(segment, Arrays.copyOf(whole, length));
      assertThat(Reading.of(open()).events)
          .as("cut at %d", length)
          .isEqualTo(length >= firstEnd ? List.of("first") : List.of());
    }
  }

  @Test
  void aLastGroupWhosePagesLandedOutOfOrderIsATornTail() throws IOException {
    LocalLog log = open();
    append(log, "kept");
    Path segment = segments().get(0);
    int groupStart = (int) Files.size(segment);
    log.append(Batch.of(List.of(entry("hole"), entry("after")))).join();
    byte[] bytes = Files.readAllBytes(segment);
    Arrays.fill(bytes, groupStart, groupStart + 30, (byte) 0);
    Files.write(segment, bytes);

    assertThat(Reading.of(open()).events).containsExactly("kept");
  }

  @Test
  void damageToAnyByteBeforeTheLastGroupStopsTheStartAndChangesNothing() throws IOException {
    LocalLog log = open();
    append(log, "first");
    Path segment = segments().get(0);
    long firstEnd = Files.size(segment);
    append(log, "second");
    byte[] whole = Files.readAllBytes(segment);

    for (int at = 0; at < firstEnd; at++) {
      byte[] damaged = whole.clone();
      damaged[at] ^= 0x41;
      Files.write(segment, damaged);
      assertThatThrownBy(this::open)
          .as("byte %d", at)
          .isInstanceOf(LogException.class)
          .hasMessageContaining(segment.toString());
      assertThat(segment).hasBinaryContent(damaged);
    }
  }

  @Test
  void aShortOrMissingSegmentInTheMiddleStopsTheStart() throws IOException {
    append(open(), numbered(60).toArray(String[]::new));
    Path middle = segments().get(1);
    byte[] whole = Files.readAllBytes(middle);

    Files.write(middle, Arrays.copyOf(whole, whole.length - 1));
    assertThatThrownBy(this::open).hasMessageContaining(middle + " is damaged");
    Files.delete(middle);
    assertThatThrownBy(this::open).hasMessageContaining("lacks entries");
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    append(open(), "a");
    byte[] bytes = Files.readAllBytes(segments().get(0));
    bytes[Segment.HEADER_BYTES - 1] = 2;
    Files.write(segments().get(0), bytes);

    assertThatThrownBy(this::open).hasMessageContaining("format version 2", "newer Baler");
  }

  @Test
  void anAppendThatFailsHalfWayLeavesNothingAndTheNextOneWorks() {
    LocalLog log = open();
    append(log, "before");
    Entry large = entry(String.join("", numbered(20_000)));
    Batch failing =
        new Batch() {
          @Override
          public long sizeBytes() {
            return 0;
          }

          @Override
          public Iterator<Entry> iterator() {
            return Iterators.transform(
                List.of(true, false).iterator(),
                works -> {
                  if (works) {
                    return large;
                  }
                  throw new UncheckedIOException(new IOException("No space left on device"));
                });
          }
        };

    assertThatThrownBy(() -> log.append(failing).join()).hasMessageContaining("No space left");
    append(log, "after");

    assertThat(Reading.of(log).events).containsExactly("before", "after");
    assertThat(Reading.of(open()).events).containsExactly("before", "after");
  }

  @Test
  void trimmingDeletesWhatTheFloorHasPassedAndGivesItsBytesBack() {
    LocalLog log = open();
    List<String> events = numbered(60);
    append(log, events.toArray(String[]::new));
    String source = log.feed().ends().keySet().iterator().next();

    log.feed().trim(source, 30);
    assertThat(BUDGET_BYTES - budget.freeBytes())
        .isEqualTo(segments().stream().mapToLong(file -> file.toFile().length()).sum());
    assertThat(Reading.from(log, 30).events).isEqualTo(events.subList(30, 60));

    log.feed().trim(source, 60);
    assertThat(segments()).isEmpty();
    assertThat(budget.usedRatio()).isZero();
    append(log, "later");
    assertThat(Reading.from(open(), 60).events).containsExactly("later");
  }

  private LocalLog open() {
    budget = new DiskBudget(BUDGET_BYTES);
    disk = budget.account();
    return new LocalLog(directory, budget, disk, Runnable::run);
  }

  private void append(LocalLog log, String... events) {
    for (String event : events) {
      Batch batch = batch(event);
      disk.take(batch.sizeBytes());
      log.append(batch).join();
    }
  }

  private static Batch batch(String event) {
    return Batch.of(List.of(entry(event)));
  }

  private static Entry entry(String event) {
    List<Entry> entries = new ArrayList<>();
    EntryWriter writer = new EntryWriter(1, "test", null, entries::add);
    byte[] bytes = event.getBytes(UTF_8);
    writer.event(bytes, 0, bytes.length);
    writer.finish();
    return entries.get(0);
  }

  private static List<String> numbered(int count) {
    return IntStream.range(0, count).mapToObj(n -> "event " + n).toList();
  }

  private List<Path> segments() {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
