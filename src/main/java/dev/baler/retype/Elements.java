package dev.baler.retype;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values of a list. */
record Elements(List<@Nullable Object> values) {
  Elements() {
    this(new ArrayList<>());
  }
}
