package dev.baler.compact;

import java.util.List;
import java.util.Map;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Gives a file's columns the names that their ids have now, so that they can be united by name. */
record FieldIds(Map<Integer, String> names) {
  /** Has the same leaves in the same order. Throws {@link Unfit} if a field has no id. */
  MessageType renamed(MessageType stored) {
    return new MessageType(stored.getName(), renamedFields(Lists.standard(stored)));
  }

  /** Leaves out the fields that have been dropped, unless a struct would then have none. */
  MessageType current(MessageType renamed) {
    return new MessageType(renamed.getName(), currentFields(renamed));
  }

  private List<Type> renamedFields(GroupType group) {
    return group.getFields().stream()
        .map(field -> renamed(field, isStruct(group) ? nameOf(field) : field.getName()))
        .toList();
  }

  private Type renamed(Type field, String name) {
    return field.isPrimitive()
        ? Lists.primitive(field.asPrimitiveType(), name, field.getRepetition(), field.getId())
        : Lists.group(
            name,
            field.getRepetition(),
            field.getLogicalTypeAnnotation(),
            field.getId(),
            renamedFields(field.asGroupType()));
  }

  private String nameOf(Type field) {
    if (field.getId() == null) {
      throw new Unfit(Unfit.Reason.UNSUPPORTED, "column " + field.getName() + " has no field id");
    }
    return names.getOrDefault(field.getId().intValue(), "_dropped_" + field.getId());
  }

  private List<Type> currentFields(GroupType group) {
    List<Type> kept =
        group.getFields().stream()
            .filter(field -> !isStruct(group) || names.containsKey(field.getId().intValue()))
            .map(
                field ->
                    field.isPrimitive()
                        ? field
                        : field.asGroupType().withNewFields(currentFields(field.asGroupType())))
            .toList();
    return kept.isEmpty() ? group.getFields() : kept;
  }

  /** The parts of a list, a map or a variant have fixed names. */
  private static boolean isStruct(GroupType group) {
    return group instanceof MessageType
        || (group.getLogicalTypeAnnotation() == null
            && !group.isRepetition(Type.Repetition.REPEATED));
  }
}
