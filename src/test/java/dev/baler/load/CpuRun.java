package dev.baler.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.testing.Baler;
import dev.baler.testing.Duck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The whole gateway's CPU per million events, beside DuckDB converting the same events from a file
 * on one thread. They take turns, first to warm up and then for the record; the median of each is
 * reported.
 */
public final class CpuRun {
  private static final int BATCH_EVENTS = 2_000;
  private static final int WARM_UPS = 3;
  private static final int ROUNDS = 5;
  private static final double MOST_TIMES_DUCKDB = 3;

  private CpuRun() {}

  public static void main(String[] args) throws IOException {
    double millions = args.length > 0 ? Double.parseDouble(args[0]) : 1;
    double ratio;
    try (Baler baler = Baler.with("baler: {defaults: {time-field: ts}}").start()) {
      ratio = compare(baler, (int) (millions * 1e6 / BATCH_EVENTS));
    }
    System.exit(ratio <= MOST_TIMES_DUCKDB ? 0 : 1);
  }

  private static double compare(Baler baler, int batchCount) throws IOException {
    Clickstream clickstream = new Clickstream(1);
    List<byte[]> batches =
        Stream.generate(() -> clickstream.lines(BATCH_EVENTS).getBytes(UTF_8))
            .limit(batchCount)
            .toList();
    Path input = baler.folder().resolve("events.ndjson");
    Path output = baler.folder().resolve("duck.parquet");
    for (byte[] batch : batches) {
      Files.write(input, batch, CREATE, APPEND);
    }
    long events = (long) batchCount * BATCH_EVENTS;
    List<Double> gateway = new ArrayList<>();
    List<Double> duck = new ArrayList<>();
    for (int round = 0; round < WARM_UPS + ROUNDS; round++) {
      gateway.add(cpuSeconds(baler.process(), () -> post(baler, batches)) * 1e6 / events);
      duck.add(cpuSeconds(ProcessHandle.current(), () -> convert(input, output)) * 1e6 / events);
    }
    String lake = baler.lake() + "/s/**/*.parquet";
    assertThat(Duck.number("select count(*) from " + Duck.files(lake)))
        .isEqualTo(events * (WARM_UPS + ROUNDS));
    assertThat(Duck.number("select count(*) from '" + output + "'")).isEqualTo(events);

    System.out.printf("%,d events of %d bytes%n", events, Files.size(input) / events);
    System.out.println(
        "        CPU s per million (median; warm-ups, then rounds)     bytes per event");
    long lakeBytes = Duck.number("select sum(size) from read_blob('" + lake + "')");
    print("Baler", gateway, lakeBytes / ((double) events * (WARM_UPS + ROUNDS)));
    print("DuckDB", duck, Files.size(output) / (double) events);
    double ratio = median(gateway) / median(duck);
    System.out.printf("Baler takes %.2f times DuckDB's CPU%n", ratio);
    return ratio;
  }

  private static void post(Baler baler, List<byte[]> batches) {
    batches.parallelStream()
        .forEach(batch -> assertThat(baler.post(Sender.STREAM, batch).statusCode()).isEqualTo(200));
    baler.flush(Sender.STREAM);
  }

  private static void convert(Path input, Path output) {
    Duck.execute(
        "copy (from read_ndjson('%s')) to '%s' (format parquet, compression snappy)"
            .formatted(input, output));
  }

  static double cpuSeconds(ProcessHandle process, Runnable work) {
    long before = process.info().totalCpuDuration().orElseThrow().toMillis();
    work.run();
    return (process.info().totalCpuDuration().orElseThrow().toMillis() - before) / 1000.0;
  }

  /** Of all but the warm-ups. */
  private static double median(List<Double> rounds) {
    return rounds.stream().skip(WARM_UPS).sorted().toList().get(ROUNDS / 2);
  }

  private static void print(String name, List<Double> rounds, double bytesPerEvent) {
    List<String> each = rounds.stream().map("%.2f"::formatted).toList();
    System.out.printf("%-7s %.2f %-50s %.1f%n", name, median(rounds), each, bytesPerEvent);
  }
}
