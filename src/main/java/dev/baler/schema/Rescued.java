package dev.baler.schema;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.event.Tape;
import dev.baler.partition.FolderValue;
import dev.baler.settings.FieldPath;
import java.util.HexFormat;
import java.util.List;

/** Builds a row's {@code _rescued}: a JSON object from JSON Pointer to the value as it was sent. */
final class Rescued {
  /**
   * Pointers repeat their parents' keys, so they can outgrow an event many times over. Once the
   * object is this much larger than the event, it gives way to the whole event, under the pointer
   * to the root.
   */
  private static final int MAX_EXCESS_BYTES = 1 << 20;

  private final Tape tape;
  private final Tally tally;
  private final byte[][][] folderKeys;
  private final Bytes[] folderPointers;
  private final Ints folderTokens = new Ints();
  private final Bytes json = new Bytes();

  Rescued(Tape tape, List<FieldPath> folderFields, Tally tally) {
    this.tape = tape;
    this.tally = tally;
    this.folderKeys = folderFields.stream().map(Tape::keys).toArray(byte[][][]::new);
    this.folderPointers = folderFields.stream().map(Rescued::pointerOf).toArray(Bytes[]::new);
  }

  /** Starts on the tape's event, with those of its partition values that name no folder. */
  void beginRow() {
    json.clear();
    folderTokens.truncate(0);
    int maxBytes = FolderValue.maxBytes(tape, folderKeys);
    for (int i = 0; i < folderKeys.length; i++) {
      int token = tape.find(folderKeys[i]);
      if (token >= 0 && tape.kind(token) != Tape.NULL && !FolderValue.fits(tape, token, maxBytes)) {
        folderTokens.add(token);
        tally.add(folderPointers[i]);
        append(folderPointers[i], token);
      }
    }
  }

  void add(Trail trail, int token) {
    for (int i = 0; i < folderTokens.size(); i++) {
      if (folderTokens.get(i) == token) {
        return;
      }
    }
    tally.add(trail.fieldPointer());
    if (!isOvergrown()) {
      append(trail.pointer(), token);
    }
  }

  void writeTo(Cells cells) {
    if (json.size() == 0) {
      return;
    }
    if (isOvergrown()) {
      json.clear();
      append(new Bytes(), 0);
    }
    json.add('}');
    cells.putBytes(Table.RESCUED, json.array(), 0, json.size());
  }

  private boolean isOvergrown() {
    return json.size() - (tape.end(0) - tape.start(0)) > MAX_EXCESS_BYTES;
  }

  private void append(Bytes pointer, int token) {
    json.add(json.size() == 0 ? '{' : ',');
    json.add('"');
    for (int i = 0; i < pointer.size(); i++) {
      appendEscaped(pointer.array()[i]);
    }
    json.add('"');
    json.add(':');
    int length = tape.end(token) - tape.start(token);
    json.reserve(length + "}".length());
    json.add(tape.bytes(), tape.start(token), length);
  }

  private void appendEscaped(byte b) {
    if (b >= 0 && b < ' ') {
      json.add(("\\u00" + HexFormat.of().toHexDigits(b)).getBytes(US_ASCII));
      return;
    }
    if (b == '"' || b == '\\') {
      json.add('\\');
    }
    json.add(b);
  }

  private static Bytes pointerOf(FieldPath path) {
    Bytes pointer = new Bytes();
    pointer.add(path.pointer().getBytes(UTF_8));
    return pointer;
  }
}
