package dev.baler.retype;

/** What became of the files that were rewritten, and of the field's values in them. */
final class Counts {
  long files;
  long rows;

  /** Values that came to the column from another type, a sibling or {@code _rescued}. */
  long converted;

  /** Of those, the ones that lost digits, and so are in {@code _rescued} too. */
  long rounded;

  /** Values that the type does not take. */
  long unfit;

  synchronized void add(Counts other) {
    files += other.files;
    rows += other.rows;
    converted += other.converted;
    rounded += other.rounded;
    unfit += other.unfit;
  }
}
