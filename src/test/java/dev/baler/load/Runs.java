package dev.baler.load;

import com.google.common.base.Splitter;
import dev.baler.testing.Baler;
import java.nio.file.Path;
import java.util.List;

/** What the measuring runs share. */
final class Runs {
  private static boolean missed;

  interface Run {
    void run() throws Exception;
  }

  private Runs() {}

  /** Exits with 1 if the run missed a target, and with 2 if it failed or found wrong rows. */
  static void exitAfter(Run run) {
    try {
      run.run();
    } catch (Exception | AssertionError failure) {
      failure.printStackTrace();
      System.exit(2);
    }
    System.exit(missed ? 1 : 0);
  }

  static void atMost(String what, double ratio, double limit) {
    judge(what, ratio, "at most", limit, ratio <= limit);
  }

  static void atLeast(String what, double ratio, double limit) {
    judge(what, ratio, "at least", limit, ratio >= limit);
  }

  /** A Baler that has not started, with the caller's {@code JAVA_OPTS}, as for a profiler. */
  static Baler baler(String yaml) {
    String options = System.getenv().getOrDefault("JAVA_OPTS", "");
    return Baler.with(yaml)
        .jvm(Splitter.on(' ').omitEmptyStrings().splitToStream(options).toArray(String[]::new));
  }

  static String parquetIn(Path folder) {
    return folder + "/**/*.parquet";
  }

  static double argument(String[] args, int index, double otherwise) {
    return args.length > index ? Double.parseDouble(args[index]) : otherwise;
  }

  /** Of all its threads, in user and system time. */
  static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
  }

  static double secondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  private static void judge(String what, double ratio, String bound, double limit, boolean met) {
    System.out.printf(
        "%-6s %s: %.2f (%s %.2f)%n", met ? "met" : "MISSED", what, ratio, bound, limit);
    missed |= !met;
  }
}
