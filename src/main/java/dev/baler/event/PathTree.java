package dev.baler.event;

import dev.baler.settings.FieldPath;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Paths merged by their common keys. A path ends at a leaf, and covers all longer ones. */
final class PathTree {
  private final byte[] key;
  private final List<PathTree> children = new ArrayList<>();

  private PathTree(byte[] key) {
    this.key = key;
  }

  static PathTree of(List<FieldPath> paths) {
    PathTree root = new PathTree(new byte[0]);
    paths.stream()
        .map(Tape::keys)
        .sorted(Comparator.comparingInt(keys -> keys.length))
        .forEach(keys -> root.add(keys, 0));
    return root;
  }

  private void add(byte[][] keys, int depth) {
    if (depth == keys.length) {
      return;
    }
    for (PathTree child : children) {
      if (Arrays.equals(child.key, keys[depth])) {
        if (!child.isLeaf()) {
          child.add(keys, depth + 1);
        }
        return;
      }
    }
    PathTree child = new PathTree(keys[depth]);
    child.add(keys, depth + 1);
    children.add(child);
  }

  boolean isLeaf() {
    return children.isEmpty();
  }

  /** The branch for the present member's key, or null. */
  @Nullable PathTree follow(Members member) {
    for (PathTree child : children) {
      if (member.hasKey(child.key)) {
        return child;
      }
    }
    return null;
  }
}
