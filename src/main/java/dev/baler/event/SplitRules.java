package dev.baler.event;

import dev.baler.settings.FieldPath;
import dev.baler.settings.InputSettings;
import dev.baler.settings.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stream's settings, in the form that splitting needs.
 *
 * @param eventDrops what to remove from an event
 * @param payloadDrops what to remove from a value that may hold events or wrappers
 */
record SplitRules(
    Limits limits,
    @Nullable FieldPath recordsPath,
    List<byte[]> recordsKeys,
    PathTree eventDrops,
    PathTree payloadDrops) {

  static SplitRules of(InputSettings input, Limits limits) {
    FieldPath records = input.recordsPath();
    List<FieldPath> anywhere = new ArrayList<>(input.dropFields());
    if (records != null) {
      for (FieldPath field : input.dropFields()) {
        anywhere.add(
            new FieldPath(Stream.concat(records.keys().stream(), field.keys().stream()).toList()));
      }
    }
    return new SplitRules(
        limits,
        records,
        records == null ? List.of() : List.of(Tape.keys(records)),
        PathTree.of(input.dropFields()),
        PathTree.of(anywhere));
  }

  boolean dropsFields() {
    return !eventDrops.isLeaf();
  }
}
