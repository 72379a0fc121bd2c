package dev.baler.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.event.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Somewhere in a stream's events that values have been: the root, a key, or inside an array. */
final class Place {
  final int number;
  final int parent;
  final @Nullable String key;
  Declaration declaration;

  /** A bit for each of {@link PackedRow}'s kinds that has been observed here, and may be packed. */
  int kinds;

  /** The same, with those that were forgotten, which waiting rows may still have. */
  int kindsEver;

  /** Whether routing reads this member of the root. */
  boolean routes;

  @Nullable Place element;

  /** Guesses from the last time: the first key of an object here, and the key after this one. */
  @Nullable Place first;

  @Nullable Place next;

  /** The last object that had this key, which shows a repeat. */
  long lastObject;

  final ByteTable keys = new ByteTable();
  private final List<Place> members = new ArrayList<>(0);

  /** The key in its quotes, with its first and last eight bytes at hand. */
  private final byte[] quoted;

  private final int tailOffset;
  private final long head;
  private final long tail;
  private final long mask;

  Place(int number, int parent, @Nullable String key, Declaration declaration) {
    this.number = number;
    this.parent = parent;
    this.key = key;
    this.declaration = declaration;
    this.quoted = (key == null ? "" : '"' + key + '"').getBytes(UTF_8);
    byte[] padded = Arrays.copyOf(quoted, quoted.length + Long.BYTES);
    this.tailOffset = Math.max(quoted.length - Long.BYTES, 0);
    this.head = Words.at(padded, 0);
    this.tail = Words.at(padded, tailOffset);
    this.mask = quoted.length < Long.BYTES ? (1L << (Byte.SIZE * quoted.length)) - 1 : -1;
  }

  boolean has(int kind) {
    return (kinds & 1 << kind) != 0;
  }

  int quotedBytes() {
    return quoted.length;
  }

  /** Whether its key stands here. The array must have a word to spare after the limit. */
  boolean isKeyAt(byte[] in, int at, int limit) {
    return at + quoted.length <= limit
        && (((Words.at(in, at) ^ head) | (Words.at(in, at + tailOffset) ^ tail)) & mask) == 0
        && (quoted.length <= 2 * Long.BYTES
            || Arrays.equals(in, at, at + quoted.length, quoted, 0, quoted.length));
  }

  /** The member whose key, without its quotes, is these bytes. */
  @Nullable Place member(byte[] in, int offset, int length) {
    int found = keys.find(in, offset, length);
    return found < 0 ? null : members.get(found);
  }

  void add(Place member) {
    keys.intern(member.quoted, 1, member.quoted.length - 2);
    members.add(member);
  }
}
