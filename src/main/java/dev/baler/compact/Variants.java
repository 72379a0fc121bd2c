package dev.baler.compact;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/**
 * The variants seen so far. They share their columns, since many differ only in which they have.
 */
final class Variants {
  /** Metadata can be many kilobytes, so later variants keep only what identifies them. */
  private static final int MOST_WITH_METADATA = 1000;

  private static final int RECENT_BYTES = 4 << 20;

  private record Identity(List<SchemaElement> elements, Map<String, String> marks) {}

  private final Map<Identity, Variant> known = new ConcurrentHashMap<>();
  private final Interner<SchemaElement> elements = Interners.newStrongInterner();
  private final Cache<Outline, Variant> recent =
      CacheBuilder.newBuilder()
          .maximumWeight(RECENT_BYTES)
          .<Outline, Variant>weigher((outline, variant) -> outline.sizeBytes())
          .build();

  private final @Nullable FieldIds ids;

  Variants(@Nullable FieldIds ids) {
    this.ids = ids;
  }

  Variant of(Footer footer) {
    Outline outline = footer.outline();
    Variant variant = recent.getIfPresent(outline);
    if (variant == null) {
      variant = of(outline.parse());
      recent.put(outline, variant);
    }
    return variant;
  }

  private Variant of(FileMetaData footer) {
    Map<String, String> metadata = Marks.general(footer);
    Map<String, String> marks = Map.copyOf(Maps.filterKeys(metadata, Marks::identifies));
    List<SchemaElement> schema = footer.getSchema();
    Variant variant = known.get(new Identity(schema, marks));
    if (variant == null) {
      List<SchemaElement> shared = schema.stream().map(elements::intern).toList();
      Map<String, String> kept =
          known.size() < MOST_WITH_METADATA || marks.containsKey(Marks.ARROW_TYPES)
              ? metadata
              : marks;
      variant =
          known.computeIfAbsent(new Identity(shared, marks), id -> new Variant(shared, kept, ids));
    }
    variant.keepAgreed(metadata);
    return variant;
  }
}
