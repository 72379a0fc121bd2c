package dev.baler.config;

import dev.baler.settings.StoreSettings;
import java.net.URI;

/** The settings under {@code baler.s3} and {@code baler.gcs}. */
final class StoreKeys {
  static final Section S3 = new Section();
  static final Section GCS = new Section();

  private static final Setting<URI> S3_ENDPOINT =
      S3.defineOptional(
          "endpoint", Types.URL, "Amazon S3", "The address of a store that speaks S3's API.");
  private static final Setting<String> REGION =
      S3.defineOptional("region", Types.TEXT, "from the AWS SDK", "The bucket's region.");
  private static final Setting<Boolean> PATH_STYLE =
      S3.define(
          "path-style",
          Types.BOOLEAN,
          StoreSettings.S3.DEFAULT.pathStyle(),
          "Puts the bucket in the URL's path and not in its host name, as MinIO needs.");
  private static final Setting<String> KMS_KEY =
      S3.defineOptional(
          "kms-key", Types.TEXT, "the bucket's own", "The KMS key that encrypts every object.");

  private static final Setting<URI> GCS_ENDPOINT =
      GCS.defineOptional(
          "endpoint", Types.URL, "Cloud Storage", "The address of an emulator or a proxy.");
  private static final Setting<String> PROJECT =
      GCS.defineOptional("project", Types.TEXT, "from the credentials", "The project's id.");
  private static final Setting<Boolean> ANONYMOUS =
      GCS.define(
          "anonymous",
          Types.BOOLEAN,
          StoreSettings.Gcs.DEFAULT.anonymous(),
          "Sends no credentials, as an emulator expects.");

  private StoreKeys() {}

  static StoreSettings.S3 readS3(Values values) {
    return new StoreSettings.S3(
        values.find(S3_ENDPOINT).orElse(null),
        values.find(REGION).orElse(null),
        values.get(PATH_STYLE),
        values.find(KMS_KEY).orElse(null));
  }

  static StoreSettings.Gcs readGcs(Values values) {
    return new StoreSettings.Gcs(
        values.find(GCS_ENDPOINT).orElse(null),
        values.find(PROJECT).orElse(null),
        values.get(ANONYMOUS));
  }
}
