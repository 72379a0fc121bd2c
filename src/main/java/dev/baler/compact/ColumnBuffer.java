package dev.baler.compact;

import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BOOLEAN;

import dev.baler.format.RunEncoder;
import dev.baler.schema.ByteTable;
import dev.baler.schema.Bytes;
import dev.baler.schema.Ints;
import java.util.BitSet;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;

/**
 * One column of the row group being written. Columns share nothing, so they fill in parallel.
 *
 * <p>Pages use a dictionary until it is full, unless the first page shows that it does not pay.
 */
final class ColumnBuffer {
  private static final int PAGE_ROWS = 20_000;

  final Plain plain;
  final ChunkPages pages;

  /** Stands for this buffer without keeping it in memory. */
  final Object identity = new Object();

  private final PrimitiveType type;
  private final Room room;
  private final Levels repetitions;
  private final Levels definitions;
  private ByteTable dictionary = new ByteTable();
  private final Ints entryStarts = new Ints();
  private boolean hasDictionary;

  // The open page.
  private final Bytes values = new Bytes();
  private final Ints indexes = new Ints();
  private int rowCount;
  private int entryCount;
  private int valueCount;
  private long plainBytes;

  record Room(int pageBytes, int dictionaryBytes) {}

  ColumnBuffer(MessageType schema, ColumnDescriptor column, CompressionCodec codec, Room room) {
    this.type = column.getPrimitiveType();
    this.plain = Plain.of(type);
    this.pages = new ChunkPages(schema, column, codec);
    this.room = room;
    this.repetitions = new Levels(column.getMaxRepetitionLevel());
    this.definitions = new Levels(column.getMaxDefinitionLevel());
    this.hasDictionary = plain.type() != BOOLEAN;
  }

  /** Comes before each row's first entry. A page ends only here. */
  void beginRow() {
    if (rowCount == PAGE_ROWS || openBytes() >= room.pageBytes()) {
      endPage();
    }
    rowCount++;
  }

  /** Adds a null, unless a value follows. */
  void addLevels(int repetition, int definition) {
    repetitions.add(repetition, 1);
    definitions.add(definition, 1);
    entryCount++;
  }

  void addNullRows(int definition, long rows) {
    for (long left = rows; left > 0; ) {
      beginRow();
      int count = (int) Math.min(left, 1 + PAGE_ROWS - rowCount);
      repetitions.add(0, count);
      definitions.add(definition, count);
      rowCount += count - 1;
      entryCount += count;
      left -= count;
    }
  }

  /** Takes a value in its {@link Plain} form. */
  void addValue(byte[] bytes, int at, int size) {
    if (hasDictionary) {
      addEntry(intern(bytes, at, size), size);
    } else {
      values.add(bytes, at, size);
      valueCount++;
      plainBytes += size;
    }
  }

  /** Whether {@link #intern} and {@link #addEntry} may be used in this row. */
  boolean hasDictionary() {
    return hasDictionary;
  }

  int intern(byte[] bytes, int at, int size) {
    int entry = dictionary.intern(bytes, at, size);
    if (entry == entryStarts.size()) {
      entryStarts.add(dictionary.content().size() - size);
    }
    return entry;
  }

  void addEntry(int entry, int size) {
    indexes.add(entry);
    valueCount++;
    plainBytes += size;
  }

  /** A little too high: it takes the open page and the dictionary not to compress. */
  long boundBytes() {
    return pages.storedBytes() + openBytes() + dictionary.content().size() + pages.indexBytes();
  }

  /** Ends the last page and the dictionary. */
  void seal() {
    if (rowCount > 0) {
      endPage();
    }
    if (dictionary.size() > 0) {
      pages.addDictionary(dictionary.content(), dictionary.size());
    }
  }

  private long openBytes() {
    return plainBytes + entryCount / 4;
  }

  private void endPage() {
    int width = Math.max(1, RunEncoder.bitWidth(Math.max(0, dictionary.size() - 1)));
    if (hasDictionary
        && pages.isEmpty()
        && dictionary.content().size() + (long) valueCount * width / Byte.SIZE >= plainBytes) {
      giveUpDictionary();
    }
    Bounds bounds = hasDictionary ? encodeIndexes(width) : encodeValues();
    pages.add(
        BytesInput.concat(
            repetitions.end(),
            definitions.end(),
            BytesInput.from(values.array(), 0, values.size())),
        entryCount,
        rowCount,
        bounds.finish(entryCount - valueCount),
        hasDictionary ? ChunkPages.DICTIONARY : Encoding.PLAIN);
    hasDictionary &= dictionary.content().size() < room.dictionaryBytes();
    repetitions.begin();
    definitions.begin();
    values.recycle();
    indexes.truncate(0);
    rowCount = 0;
    entryCount = 0;
    valueCount = 0;
    plainBytes = 0;
  }

  private void giveUpDictionary() {
    byte[] content = dictionary.content().array();
    for (int i = 0; i < indexes.size(); i++) {
      int at = entryStarts.get(indexes.get(i));
      values.add(content, at, plain.sizeAt(content, at, content.length));
    }
    dictionary = new ByteTable();
    hasDictionary = false;
  }

  private Bounds encodeIndexes(int width) {
    Bounds bounds = new Bounds(type, dictionary.content().array());
    BitSet used = new BitSet(dictionary.size());
    values.add(width);
    RunEncoder runs = new RunEncoder(values);
    runs.begin(width);
    for (int i = 0; i < indexes.size(); i++) {
      runs.add(indexes.get(i), 1);
      used.set(indexes.get(i));
    }
    runs.end();
    used.stream().forEach(entry -> bounds.add(entryStarts.get(entry)));
    return bounds;
  }

  private Bounds encodeValues() {
    byte[] bytes = values.array();
    Bounds bounds = new Bounds(type, bytes);
    for (int at = 0; at < values.size(); ) {
      at = bounds.add(at);
    }
    if (plain.type() == BOOLEAN) {
      for (int i = 0; i < valueCount; i++) {
        int bit = i % Byte.SIZE;
        bytes[i / Byte.SIZE] = (byte) (bytes[i] << bit | (bit == 0 ? 0 : bytes[i / Byte.SIZE]));
      }
      values.resize((valueCount + Byte.SIZE - 1) / Byte.SIZE);
    }
    return bounds;
  }

  /** One kind of the open page's levels, which come after their length unless all must be 0. */
  private static final class Levels {
    private final Bytes bytes = new Bytes();
    private final RunEncoder runs = new RunEncoder(bytes);
    private final int width;

    Levels(int most) {
      width = RunEncoder.bitWidth(most);
      begin();
    }

    void begin() {
      bytes.clear();
      bytes.addInt(0);
      runs.begin(width);
    }

    void add(int level, int count) {
      if (width > 0) {
        runs.add(level, count);
      }
    }

    BytesInput end() {
      runs.end();
      bytes.setInt(0, bytes.size() - Integer.BYTES);
      return BytesInput.from(bytes.array(), 0, width == 0 ? 0 : bytes.size());
    }
  }
}
