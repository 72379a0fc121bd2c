package dev.baler.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baler.event.Tape;
import dev.baler.schema.ColumnType.Kind;
import dev.baler.settings.FieldPath;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each form in which each field has been seen, up to a fixed number of them. */
final class Sightings {
  /** Deeper values get no column: query engines limit how deep a schema may be. */
  private static final int MAX_DEPTH = 64;

  private static final int MAX_KEY_BYTES = 255;

  /** A column can cost several sightings: of the structs around it, and of other spellings. */
  private static final int SIGHTINGS_PER_COLUMN = 4;

  /** One key of a struct. */
  static final class Field {
    final String key;
    final Declaration declaration;

    /** The struct around it; null at the top level. */
    final @Nullable Sighting parent;

    private final List<Sighting> sightings = new ArrayList<>(1);

    /** Set once no value can change the field's columns. */
    private boolean settled;

    private Field(String key, Declaration declaration, @Nullable Sighting parent) {
      this.key = key;
      this.declaration = declaration;
      this.parent = parent;
    }

    @Nullable Sighting seenAs(int form) {
      for (int i = 0; i < sightings.size(); i++) {
        if (sightings.get(i).form == form && sightings.get(i).written == null) {
          return sightings.get(i);
        }
      }
      return null;
    }

    /** Of the outlines that writers gave it, one that covers this and that no other widens. */
    ColumnType widest(ColumnType outline) {
      ColumnType widest = outline;
      for (Sighting sighting : sightings) {
        if (sighting.written != null && sighting.written.covers(widest)) {
          widest = sighting.written;
        }
      }
      return widest;
    }
  }

  /** A field in one {@link Form}. Where the field's type is declared, the form is NOTHING. */
  static final class Sighting {
    final Field field;
    final int form;

    /** The outline that a {@link WriterType} gave it, in which case the form is UNFIT. */
    final @Nullable ColumnType written;

    private final @Nullable Struct struct;

    private Sighting(Field field, ColumnType written, int depth) {
      this.field = field;
      this.form = Form.UNFIT;
      this.written = written;
      boolean isStruct = written.innermost().kind() == Kind.STRUCT;
      this.struct = isStruct ? new Struct(field.declaration, this, depth) : null;
    }

    private Sighting(Field field, int form, int depth) {
      this.field = field;
      this.form = form;
      this.written = null;
      boolean isStruct = Form.bottom(form) == Form.OBJECT || field.declaration.isClosed();
      this.struct = isStruct ? new Struct(field.declaration, this, depth) : null;
    }
  }

  private static final class Struct {
    final ByteTable keys = new ByteTable();
    final List<Field> fields = new ArrayList<>();
    final Declaration declaration;
    final @Nullable Sighting sighting;
    final int depth;

    Struct(Declaration declaration, @Nullable Sighting sighting, int depth) {
      this.declaration = declaration;
      this.sighting = sighting;
      this.depth = depth;
    }

    Field newField(String key) {
      return new Field(key, declaration.field(key), sighting);
    }

    Field fieldFor(String key) {
      int known = keys.find(key);
      if (known != Members.UNKNOWN) {
        return fields.get(known);
      }
      Field field = newField(key);
      add(field);
      return field;
    }

    void add(Field field) {
      byte[] key = field.key.getBytes(UTF_8);
      keys.intern(key, 0, key.length);
      fields.add(field);
    }
  }

  private final Struct root;
  private final List<Sighting> leaves = new ArrayList<>();
  private final Members members = new Members();
  private final List<FieldPath> dropFields;
  private final Marks marks;
  private int room;

  Sightings(Rules rules, int maxColumns, Marks marks) {
    this.dropFields = rules.settings().input().dropFields();
    this.marks = marks;
    root = new Struct(rules.declared(), null, 1);
    for (String key : rules.folderKeys()) {
      Field field = root.newField(key);
      field.settled = true;
      root.add(field);
    }
    addDeclared(root, rules.folderKeys());
    room = SIGHTINGS_PER_COLUMN * (maxColumns + MAX_DEPTH);
  }

  /** What is not a struct, in the order first seen. The list only grows. */
  List<Sighting> leaves() {
    return leaves;
  }

  void observe(Tape tape) {
    if (room > 0 && !root.declaration.isClosed()) {
      observeObject(tape, 0, root);
    }
  }

  /** Takes a writer's fields as seen, whether or not an event has a value for them. */
  void observe(WriterType writer) {
    if (!root.declaration.isClosed()) {
      addWritten(writer.fields(), root, dropFields.stream().map(FieldPath::keys).toList());
    }
  }

  /** The paths to drop start at this struct. */
  private void addWritten(List<Column> columns, Struct struct, List<List<String>> drops) {
    for (Column column : columns) {
      List<List<String>> below =
          drops.stream()
              .filter(keys -> keys.get(0).equals(column.key()))
              .map(keys -> keys.subList(1, keys.size()))
              .toList();
      if (room > 0 && isUsable(column.key()) && !below.contains(List.of())) {
        Field field = struct.fieldFor(column.key());
        if (!field.settled) {
          // A path into a map names one of its keys, and leaves the columns of the others.
          addWritten(column.type(), field, struct.depth, isMap(column.type()) ? List.of() : below);
        }
      }
    }
  }

  private void addWritten(ColumnType type, Field field, int depth, List<List<String>> drops) {
    if (field.declaration.outline() != null) {
      keep(new Sighting(field, Form.NOTHING, depth));
      return;
    }
    ColumnType outline = type.outline();
    Sighting sighting =
        field.sightings.stream().filter(s -> outline.equals(s.written)).findFirst().orElse(null);
    if (sighting == null) {
      sighting = new Sighting(field, outline, depth + 1);
      keep(sighting);
    }
    if (sighting.struct != null) {
      addWritten(type.innermost().children(), sighting.struct, drops);
    }
  }

  private static boolean isMap(ColumnType type) {
    return type.kind() == Kind.MAP || (type.kind() == Kind.LIST && isMap(type.element()));
  }

  private static boolean isUsable(String key) {
    return key.getBytes(UTF_8).length <= MAX_KEY_BYTES && key.indexOf('\0') < 0;
  }

  /** Columns whose whole path is declared exist before any event has a value for them. */
  private void addDeclared(Struct struct, List<String> except) {
    for (String key : struct.declaration.fields().keySet()) {
      Field field = struct.newField(key);
      if (field.declaration.outline() != null && !except.contains(key)) {
        struct.add(field);
        Sighting sighting = new Sighting(field, Form.NOTHING, struct.depth + 1);
        if (sighting.struct != null) {
          addDeclared(sighting.struct, List.of());
        }
        keep(sighting);
      }
    }
  }

  private void observeObject(Tape tape, int object, Struct struct) {
    int first = members.push(tape, object, struct.keys);
    for (int member = first, top = members.top(); member < top; member++) {
      int keyToken = members.keyToken(member);
      int known = members.field(member);
      if (known != Members.UNKNOWN) {
        observeValue(tape, keyToken + 1, struct.fields.get(known), struct.depth);
      } else if (room > 0 && !Form.isHollow(tape, keyToken + 1)) {
        observeNewKey(tape, keyToken, struct);
      }
    }
    members.popTo(first);
  }

  private void observeNewKey(Tape tape, int keyToken, Struct struct) {
    String key = tape.string(keyToken);
    if (isUsable(key)) {
      Field field = struct.newField(key);
      observeValue(tape, keyToken + 1, field, struct.depth);
      if (!field.sightings.isEmpty()) {
        struct.add(field);
      }
    }
  }

  private void observeValue(Tape tape, int token, Field field, int depth) {
    if (field.settled || marks.at(token) != null) {
      return;
    }
    if (field.declaration.outline() != null) {
      keep(new Sighting(field, Form.NOTHING, depth));
      return;
    }
    int form = Form.of(tape, token);
    Sighting seen = field.seenAs(form);
    if (seen == null) {
      observeNewForm(tape, token, field, form, depth + Form.lists(form));
    } else if (seen.struct != null) {
      observeObjects(tape, token, seen.struct);
    }
  }

  private void observeNewForm(Tape tape, int token, Field field, int form, int depth) {
    if (room <= 0 || form == Form.UNFIT || depth > MAX_DEPTH || Form.isHollow(tape, token)) {
      return;
    }
    Sighting sighting = new Sighting(field, form, depth + 1);
    if (sighting.struct != null) {
      observeObjects(tape, token, sighting.struct);
      if (sighting.struct.fields.isEmpty()) {
        return;
      }
    }
    keep(sighting);
  }

  /** Observes an object, or those at the bottom of lists. */
  private void observeObjects(Tape tape, int token, Struct struct) {
    if (tape.kind(token) == Tape.OBJECT) {
      observeObject(tape, token, struct);
      return;
    }
    for (int t = token + 1, end = tape.next(token); t < end; t = tape.next(t)) {
      observeObjects(tape, t, struct);
    }
  }

  private void keep(Sighting sighting) {
    sighting.field.sightings.add(sighting);
    sighting.field.settled = sighting.field.declaration.outline() != null;
    room--;
    if (sighting.struct == null) {
      leaves.add(sighting);
    }
  }
}
