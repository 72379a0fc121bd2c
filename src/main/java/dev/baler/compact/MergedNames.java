package dev.baler.compact;

import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A merged file's name tells how often its most rewritten row has been rewritten. */
public final class MergedNames {
  private static final String PREFIX = "baler-merged-";
  private static final Pattern COUNTED = Pattern.compile(PREFIX + ".*-r(\\d{1,9})\\.parquet");

  private MergedNames() {}

  static String next(int rewrites) {
    return PREFIX + UUID.randomUUID() + "-r" + rewrites + ".parquet";
  }

  public static boolean isMerged(String path) {
    return path.startsWith(PREFIX, path.lastIndexOf('/') + 1);
  }

  static int rewritesOf(String path) {
    if (!isMerged(path)) {
      return 0;
    }
    Matcher counted = COUNTED.matcher(Keys.nameOf(path));
    return counted.matches() ? Integer.parseInt(counted.group(1)) : 1;
  }
}
