package dev.baler.compact;

import dev.baler.compact.Union.Conflict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** Variants whose rows can share a file. */
final class Family {
  final List<Variant> members = new ArrayList<>();

  /** Why it is apart from the first family of its folder; null for that one. */
  final @Nullable String conflict;

  private MessageType schema;

  private Family(Variant first, @Nullable String conflict) {
    this.conflict = conflict;
    this.schema = first.schema();
    members.add(first);
  }

  /** Puts each variant in the first family that can take it. */
  static List<Family> of(List<Variant> variants) {
    List<Family> families = new ArrayList<>();
    variants.forEach(variant -> place(variant, families));
    return families;
  }

  private static void place(Variant variant, List<Family> families) {
    String conflict = null;
    for (Family family : families) {
      try {
        family.add(variant);
        return;
      } catch (Conflict e) {
        conflict = conflict == null ? e.getMessage() : conflict;
      }
    }
    families.add(new Family(variant, conflict));
  }

  private void add(Variant variant) throws Conflict {
    for (String key : Marks.BINDING) {
      if (!Objects.equals(members.get(0).mark(key), variant.mark(key))) {
        throw new Conflict("the files' footers differ in " + key);
      }
    }
    if (!Objects.equals(
        Marks.bindingSparkVersion(members.get(0)), Marks.bindingSparkVersion(variant))) {
      throw new Conflict("the files' footers differ in " + Marks.SPARK_VERSION);
    }
    if (!Objects.equals(members.get(0).mark(Marks.ARROW_TYPES), variant.mark(Marks.ARROW_TYPES))
        || (variant.arrowSchema != null
            && !schema.getFields().equals(variant.schema().getFields()))) {
      throw new Conflict("some files have types that only Arrow knows, and their schemas differ");
    }
    MessageType united = Union.of(schema, variant.schema());
    if (variant.hasInt96()
        && members.stream()
            .anyMatch(
                member ->
                    member.hasInt96()
                        && member.hasUnshiftedTimes() != variant.hasUnshiftedTimes())) {
      throw new Conflict(
          "INT96 times are from parquet-java in only some files, which decides their time zone");
    }
    schema = united;
    members.add(variant);
  }

  MessageType schema() {
    return schema;
  }

  Annotations annotations() {
    boolean old = members.stream().allMatch(member -> member.annotations() == Annotations.OLD);
    return old ? Annotations.OLD : Annotations.BOTH;
  }

  boolean hasUnshiftedTimes() {
    return members.stream().anyMatch(Variant::hasUnshiftedTimes);
  }

  /** The footer metadata that is still true of a merged file with this schema. */
  Map<String, String> metadata(MessageType merged) {
    Map<String, String> agreed = new HashMap<>(members.get(0).metadata());
    members.forEach(member -> agreed.entrySet().retainAll(member.metadata().entrySet()));
    List.of(Marks.TABLE_FORMAT, Marks.ARROW_TYPES, Marks.UNSHIFTED_TIMES).forEach(agreed::remove);
    String arrowSchema = members.get(0).arrowSchema;
    if (arrowSchema != null) {
      agreed.put(Marks.ARROW_SCHEMA, arrowSchema);
    }
    if (members.stream()
        .anyMatch(member -> !member.schema().getFields().equals(merged.getFields()))) {
      agreed.keySet().removeIf(Marks::describesColumns);
    }
    return agreed;
  }
}
