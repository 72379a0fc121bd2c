package dev.baler.retype;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values of a row or a struct by column name, or of a map by key. */
record Members(Map<String, @Nullable Object> values) {
  Members() {
    this(new LinkedHashMap<>());
  }
}
