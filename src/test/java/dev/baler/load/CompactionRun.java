package dev.baler.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baler.compact.Trees;
import dev.baler.settings.Location;
import dev.baler.store.Store;
import dev.baler.store.Stores;
import dev.baler.testing.Baler;
import dev.baler.testing.FaultProxy;
import dev.baler.testing.Minio;
import dev.baler.testing.S3Proxy;
import dev.baler.testing.S3Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compacts many tiny files, checks the rows, and times that beside DuckDB and from a slow S3. */
public final class CompactionRun {
  private static final int ROWS_PER_FILE = 195;
  private static final int FILES_PER_QUERY = 500;
  private static final int MOST_S3_FILES = 20_000;
  private static final long TARGET_BYTES = 512 << 20;
  private static final Duration PATIENCE = Duration.ofHours(4);

  private static final String EVENTS =
      """
      select range // %1$d batch, range id, md5(range::varchar) event_id,
        to_timestamp(1767225600 + range / 100) ts, 'user-' || hash(range, 1) %% 1000000 user_id,
        md5((range // 10)::varchar) session_id,
        ['view', 'click', 'cart', 'buy'][(hash(range, 2) %% 4 + 1)::int] kind,
        ['US', 'DE', 'IN', 'BR', 'JP'][(hash(range, 3) %% 5 + 1)::int] country,
        'https://shop.example/item/' || hash(range, 4) %% 50000 url,
        (hash(range, 5) %% 100000) / 100 price, (hash(range, 6) %% 30000)::int duration_ms,
        hash(range, 7) %% 2 = 0 mobile,
        {'os': 'os-' || hash(range, 8) %% 6, 'ip': 'ip-' || hash(range, 9) %% 4000000000} device,
        ['tag-' || hash(range, 10) %% 40, 'tag-' || hash(range, 11) %% 40] tags
      from range(%2$d, %3$d)
      """;

  private final Baler baler;
  private final Connection duck;
  private final int files;
  private final Path source;

  private CompactionRun(Baler baler, Connection duck, int files) {
    this.baler = baler;
    this.duck = duck;
    this.files = files;
    this.source = baler.folder().resolve("source");
  }

  public static void main(String[] args) throws IOException, SQLException {
    int files = args.length > 0 ? Integer.parseInt(args[0]) : 500_000;
    try (Baler baler = Baler.with("baler: {}").jvm("-Xmx1g").patience(PATIENCE);
        Connection duck = Trees.newDuck()) {
      CompactionRun run = new CompactionRun(baler, duck, files);
      run.makeFiles();
      run.onDisk();
      run.fromS3(System.getenv("BALER_TEST_MINIO") == null ? S3Proxy.shared() : Minio.shared());
    }
    System.exit(0);
  }

  private void makeFiles() throws IOException, SQLException {
    sql("set temp_directory = '" + baler.folder().resolve("spill") + "'");
    Files.createDirectory(source);
    long bytes = 0;
    for (int first = 0; first < files; first += FILES_PER_QUERY) {
      int end = Math.min(files, first + FILES_PER_QUERY);
      Path made = baler.folder().resolve("made-" + first);
      sql("set partitioned_write_max_open_files = " + FILES_PER_QUERY);
      sql(
          "copy (%s) to '%s' (format parquet, partition_by batch)"
              .formatted(
                  EVENTS.formatted(
                      ROWS_PER_FILE, (long) first * ROWS_PER_FILE, (long) end * ROWS_PER_FILE),
                  made));
      for (int file = first; file < end; file++) {
        Files.move(made.resolve("batch=" + file), source.resolve(key(file)).getParent());
        bytes += Files.size(source.resolve(key(file)));
      }
    }
    System.out.printf("%,d files of %,d bytes on average%n", files, bytes / files);
  }

  private static String key(int file) {
    return "%07d/data_0.parquet".formatted(file);
  }

  private void onDisk() throws IOException, SQLException {
    Path output = baler.folder().resolve("output");
    double balerSeconds = compact(source.toString(), output);
    List<Long> sizes = sizes(output);
    assertThat(sizes).allMatch(size -> size <= TARGET_BYTES * 1.1);
    assertThat(sizes.subList(1, sizes.size())).allMatch(size -> size >= TARGET_BYTES * 0.9);
    System.out.printf(
        "Baler: %.1f s, with the JVM's start, into files of %s bytes%n", balerSeconds, sizes);

    String before = table(source + "/*/*.parquet");
    String after = table(output + "/*.parquet");
    assertThat(digest(after)).isEqualTo(digest(before));
    double duckSeconds =
        seconds(
            "copy (from %s) to '%s' (format parquet, file_size_bytes %d)"
                .formatted(before, baler.folder().resolve("duck"), TARGET_BYTES));
    System.out.printf(
        "DuckDB: %.1f s for the same merge; Baler takes %.2f times that%n",
        duckSeconds, balerSeconds / duckSeconds);

    String query = "select country, count(*), avg(price) from %s where kind = 'buy' group by all";
    double slow = seconds(query.replace("%s", before));
    double fast = seconds(query.replace("%s", after));
    System.out.printf(
        "A query: %.2f s before and %.3f s after, %.0f times faster%n", slow, fast, slow / fast);
  }

  private void fromS3(S3Server server) throws SQLException {
    int count = Math.min(files, MOST_S3_FILES);
    Location lake = server.newLake();
    try (Stores stores = new Stores(server.settings(lake))) {
      Store store = stores.open(lake);
      IntStream.range(0, count)
          .parallel()
          .forEach(file -> store.create(key(file), read(key(file))));
    }
    try (FaultProxy proxy = new FaultProxy(server)) {
      FaultProxy.Rule slow = proxy.onAny().delay(Duration.ofMillis(50));
      server.env().forEach(baler::env);
      baler.yaml("baler:\n" + server.yaml(lake, proxy.endpoint()));
      Path output = baler.folder().resolve("from-s3");
      double seconds = compact(lake.toString(), output);
      String expected =
          "(from %s where id < %d)"
              .formatted(table(baler.folder() + "/output/*.parquet"), (long) count * ROWS_PER_FILE);
      assertThat(digest(table(output + "/*.parquet"))).isEqualTo(digest(expected));
      System.out.printf(
          "S3 with 50 ms added: %,d files and %,d requests in %.1f s, %.0f files a second%n",
          count, slow.hits(), seconds, count / seconds);
    }
  }

  private double compact(String from, Path to) {
    long start = System.nanoTime();
    Baler.Result result = baler.run("compact", from, "--output", to.toString());
    assertThat(result.status()).as("%s", result).isZero();
    System.err.print(result.stderr());
    return (System.nanoTime() - start) / 1e9;
  }

  /** Without union_by_name, which would make DuckDB open every file twice. */
  private static String table(String glob) {
    return "read_parquet('" + glob + "')";
  }

  private String digest(String table) throws SQLException {
    try (Statement statement = duck.createStatement();
        ResultSet result =
            statement.executeQuery("select count(*) || ' ' || sum(hash(t)) from " + table + " t")) {
      assertThat(result.next()).isTrue();
      return result.getString(1);
    }
  }

  private double seconds(String statement) throws SQLException {
    long start = System.nanoTime();
    sql(statement);
    return (System.nanoTime() - start) / 1e9;
  }

  private void sql(String text) throws SQLException {
    try (Statement statement = duck.createStatement()) {
      statement.execute(text);
    }
  }

  private byte[] read(String key) {
    try {
      return Files.readAllBytes(source.resolve(key));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Long> sizes(Path folder) throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(file -> file.toString().endsWith(".parquet"))
          .map(file -> file.toFile().length())
          .sorted()
          .toList();
    }
  }
}
