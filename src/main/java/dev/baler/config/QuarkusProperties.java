package dev.baler.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The run-time properties of Quarkus that follow from Baler's own settings. */
public final class QuarkusProperties {
  /** Room for a full Firehose batch in base64, however low {@code request-size} is. */
  private static final long BODY_SLACK_BYTES = 8L << 20;

  private QuarkusProperties() {}

  public static Map<String, String> of(Configuration configuration) {
    Map<String, String> properties = new LinkedHashMap<>();
    String port = Integer.toString(configuration.port());
    properties.put("quarkus.http.host", configuration.host());

    Configuration.Tls tls = configuration.tls();
    if (tls == null) {
      properties.put("quarkus.http.port", port);
    } else {
      properties.put("quarkus.http.ssl-port", port);
      properties.put("quarkus.http.insecure-requests", "disabled");
      properties.put("quarkus.http.ssl.certificate.files", listItem(tls.certificate()));
      properties.put("quarkus.http.ssl.certificate.key-files", listItem(tls.key()));
    }

    // Only a backstop: the routes enforce request-size themselves, and explain it when they do.
    long bodyBytes = 2L * configuration.gateway().limits().requestBytes() + BODY_SLACK_BYTES;
    properties.put("quarkus.http.limits.max-body-size", Long.toString(bodyBytes));
    return properties;
  }

  private static String listItem(Path file) {
    return file.toString().replace("\\", "\\\\").replace(",", "\\,");
  }
}
