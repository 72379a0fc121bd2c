package dev.baler.table;

import dev.baler.settings.IcebergSettings;
import dev.baler.settings.Settings;
import dev.baler.store.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;

/** Connects to the catalog that the settings name. */
public final class Catalogs {
  /** A JDBC catalog files its tables under this, so readers must call the catalog the same. */
  public static final String NAME = "baler";

  /** No request may hang, and retrying is left to Baler. The user's own properties win. */
  private static final Map<String, String> REST_DEFAULTS =
      Map.of(
          "rest.client.connection-timeout-ms", "5000",
          "rest.client.socket-timeout-ms", "30000",
          "rest.client.max-retries", "1",
          "rest-metrics-reporting-enabled", "false");

  private static final Map<String, String> POSTGRES_DEFAULTS =
      Map.of("jdbc.connectTimeout", "5", "jdbc.socketTimeout", "30");
  private static final Map<String, String> SQLITE_DEFAULTS = Map.of("jdbc.busy_timeout", "30000");

  private Catalogs() {}

  /** The caller closes it, as a {@link java.io.Closeable}. */
  public static Catalog open(Settings settings, FileIO io) {
    IcebergSettings iceberg = settings.iceberg();
    Map<String, String> properties = new HashMap<>(iceberg.properties());
    Catalog catalog =
        switch (iceberg.type()) {
          case JDBC -> jdbc(settings, properties, io);
          case REST -> rest(properties, io);
          case GLUE -> new GlueCatalog(properties, settings.store().s3().region(), io);
        };
    catalog.initialize(NAME, properties);
    return catalog;
  }

  private static Catalog jdbc(Settings settings, Map<String, String> properties, FileIO io) {
    Optional<Path> file = settings.iceberg().sqliteFile();
    file.ifPresent(Catalogs::makeFolderOf);
    (file.isPresent() ? SQLITE_DEFAULTS : POSTGRES_DEFAULTS).forEach(properties::putIfAbsent);
    properties.putIfAbsent("warehouse", Locations.uri(settings.store().destination()));
    // The layout that has a column for views, which current readers expect.
    properties.putIfAbsent("jdbc.schema-version", "V1");
    return new JdbcCatalog(unused -> io, JdbcPool::new, true);
  }

  private static Catalog rest(Map<String, String> properties, FileIO io) {
    REST_DEFAULTS.forEach(properties::putIfAbsent);
    return new RestCatalog(io);
  }

  private static void makeFolderOf(Path file) {
    try {
      Files.createDirectories(Objects.requireNonNull(file.getParent()));
    } catch (IOException e) {
      throw new StoreException(
          StoreException.Fault.MISCONFIGURED,
          "cannot make the folder of the catalog " + file + "; change baler.iceberg.catalog",
          e);
    }
  }
}
