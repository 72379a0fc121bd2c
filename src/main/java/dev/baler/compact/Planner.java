package dev.baler.compact;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import dev.baler.compact.GroupMerge.Shape;
import dev.baler.compact.Options.Sizing;
import dev.baler.compact.Plan.Folder;
import dev.baler.compact.Plan.Group;
import dev.baler.settings.SettingsException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Decides what to merge with what, from values alone. */
final class Planner {
  private final long targetBytes;
  private final @Nullable String pathColumn;
  private final Map<String, List<String>> conflicts = new TreeMap<>();

  /** Most folders of a table have the same variants, and share what follows from them. */
  private final Map<List<Variant>, List<Family>> families = new HashMap<>();

  private final Map<Kind, Recipe> recipes = new HashMap<>();

  private record Kind(Family family, CompressionCodec codec, boolean isCopy) {}

  private Planner(long targetBytes, @Nullable String pathColumn) {
    this.targetBytes = targetBytes;
    this.pathColumn = pathColumn;
  }

  /**
   * Every input to be copied goes to the folder of its partition. One to be replaced stays in its
   * folder, and is taken only if it is small and has another to merge with.
   *
   * @param chooser makes groups of files that could share one
   */
  static Plan plan(
      List<Input> inputs, Options options, Function<List<Input>, List<List<Input>>> chooser) {
    Sizing sizing = options.sizing();
    Map<String, List<Input>> byFolder = new TreeMap<>();
    for (Input input : inputs) {
      if (!input.isBlocker() && (input.isCopied() || sizing.isSmall(input.sizeBytes()))) {
        String folder =
            input.isCopied() ? Keys.partitionOf(input.key()) : Keys.folderOf(input.key());
        byFolder.computeIfAbsent(folder, key -> new ArrayList<>(1)).add(input);
      }
    }
    Planner planner = new Planner(sizing.targetBytes(), options.pathColumn());
    List<Folder> folders =
        byFolder.entrySet().stream()
            .map(folder -> planner.folder(folder.getKey(), folder.getValue(), chooser))
            .filter(folder -> !folder.groups().isEmpty())
            .sorted(Comparator.comparingLong(Folder::fileCount).reversed())
            .toList();
    return new Plan(folders, planner.conflicts);
  }

  /** Takes every input, as one partition. */
  static List<Group> groups(List<Input> inputs, Shape shape) {
    return new Planner(shape.targetBytes(), null)
        .folder("", inputs, List::of).groups().stream()
            .map(group -> new Group(group.inputs(), group.recipe().with(shape)))
            .toList();
  }

  private Folder folder(
      String key, List<Input> inputs, Function<List<Input>, List<List<Input>>> chooser) {
    List<Variant> variants = inputs.stream().map(Input::variant).distinct().toList();
    List<Group> groups = new ArrayList<>();
    for (Family family : families.computeIfAbsent(variants, Family::of)) {
      if (family.conflict != null) {
        conflicts.computeIfAbsent(family.conflict, reason -> new ArrayList<>()).add(key);
      }
      Set<Variant> members = Set.copyOf(family.members);
      List<Input> taken =
          inputs.stream().filter(input -> members.contains(input.variant())).toList();
      boolean isCopy = taken.stream().anyMatch(Input::isCopied);
      if (isCopy || taken.size() > 1) {
        Kind kind = new Kind(family, commonestCodec(taken), isCopy);
        Recipe recipe = recipes.computeIfAbsent(kind, this::recipe);
        chooser.apply(taken).forEach(chosen -> groups.add(new Group(chosen, recipe)));
      }
    }
    return new Folder(key, List.copyOf(groups));
  }

  private static CompressionCodec commonestCodec(List<Input> inputs) {
    Map<CompressionCodec, Long> bytes =
        inputs.stream()
            .collect(
                groupingBy(
                    input -> successorOf(input.codec()),
                    TreeMap::new,
                    summingLong(Input::sizeBytes)));
    return Collections.max(bytes.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** The codec for rows that came in {@code found}: the same, or the nearest that all can read. */
  private static CompressionCodec successorOf(CompressionCodec found) {
    return switch (found) {
      case ZSTD, BROTLI -> CompressionCodec.ZSTD;
      case GZIP -> CompressionCodec.GZIP;
      case SNAPPY, UNCOMPRESSED, LZO, LZ4, LZ4_RAW -> CompressionCodec.SNAPPY;
    };
  }

  private Recipe recipe(Kind kind) {
    Family family = kind.family();
    MessageType schema = pathColumn == null ? family.schema() : withPaths(family, pathColumn);
    Map<String, String> metadata = family.metadata(schema);
    if (kind.isCopy()) {
      metadata.remove(Marks.LEDGER);
    }
    if (pathColumn != null) {
      metadata.put(Marks.PATH_COLUMN, pathColumn);
    }
    return new Recipe(
        schema,
        family.annotations(),
        family.hasUnshiftedTimes(),
        Map.copyOf(metadata),
        kind.codec(),
        pathColumn,
        List.of(),
        targetBytes);
  }

  /** A file that has the column from an earlier merge keeps its values. */
  private static MessageType withPaths(Family family, String name) {
    for (Variant member : family.members) {
      if (!name.equals(member.mark(Marks.PATH_COLUMN))
          && member.schema().getFields().stream()
              .anyMatch(field -> field.getName().equalsIgnoreCase(name))) {
        throw new SettingsException(
            "some files already have a column '" + name + "'; give --path-column another name");
      }
    }
    if (family.schema().containsField(name)) {
      return family.schema();
    }
    List<Type> fields = new ArrayList<>(family.schema().getFields());
    fields.add(
        Types.optional(PrimitiveTypeName.BINARY)
            .as(LogicalTypeAnnotation.stringType())
            .named(name));
    return new MessageType(family.schema().getName(), fields);
  }
}
