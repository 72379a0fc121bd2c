package dev.baler.event;

/**
 * Cuts fields out of values whose syntax is sound, and leaves every other byte as it was. A path
 * passes through lists, and takes every repeat of a key, however it is escaped. One per body.
 */
final class FieldDropper {
  private final JsonScanner scanner = new JsonScanner(Integer.MAX_VALUE);
  private final byte[] in;
  private byte[] out = {};
  private int start;
  private int end;

  /** The input before this has been copied or cut. */
  private int settled;

  private int written;

  FieldDropper(byte[] in) {
    this.in = in;
  }

  /** Makes {@link #bytes}, {@link #offset} and {@link #length} the value without these paths. */
  void drop(PathTree paths, int valueStart, int valueEnd) {
    start = valueStart;
    end = valueEnd;
    settled = valueStart;
    written = 0;
    if (!paths.isLeaf()) {
      value(paths, valueStart);
    }
    if (changed()) {
      cut(end, end);
    }
  }

  boolean changed() {
    return settled > start;
  }

  byte[] bytes() {
    return changed() ? out : in;
  }

  int offset() {
    return changed() ? 0 : start;
  }

  int length() {
    return changed() ? written : end - start;
  }

  /** Lists are only counted, so recursion goes no deeper than the longest path. */
  private void value(PathTree paths, int from) {
    int at = from;
    int openLists = 0;
    do {
      at = JsonScanner.skipSpace(in, at, end);
      switch (in[at]) {
        case '{' -> at = object(paths, at);
        case '[', ']' -> openLists += in[at++] == '[' ? 1 : -1;
        case ',' -> at++;
        default -> at = scanner.scan(in, at, end);
      }
    } while (openLists > 0);
  }

  private int object(PathTree paths, int from) {
    Members member = new Members(scanner, in, from, end);
    boolean keptAny = false;
    int previousEnd = from;
    while (member.advance()) {
      PathTree branch = paths.follow(member);
      if (branch == null || !branch.isLeaf()) {
        keptAny = true;
        if (branch != null) {
          value(branch, member.valueStart());
        }
      } else if (keptAny) {
        cut(previousEnd, member.valueEnd());
      } else {
        cut(member.keyStart(), member.following());
      }
      previousEnd = member.valueEnd();
    }
    return member.following() + 1;
  }

  private void cut(int from, int to) {
    if (out.length < end - start) {
      out = new byte[end - start];
    }
    System.arraycopy(in, settled, out, written, from - settled);
    written += from - settled;
    settled = to;
  }
}
