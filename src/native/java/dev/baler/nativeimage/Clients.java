package dev.baler.nativeimage;

/** What the clients of GCS and S3 need beyond their own jars' lists. */
final class Clients {
  private Clients() {}

  static void register(Image image) {
    // Requests and replies of the JSON API are mapped to fields.
    image.fields(
        "com/google/api/services/storage/model/.*",
        "com/google/api/services/storage/(StorageRequest|Storage\\$Objects\\$\\w+)",
        "com/google/api/client/googleapis/json/GoogleJsonError(\\$\\w+)?",
        "com/google/api/client/googleapis/services/(json/)?AbstractGoogle(Json)?ClientRequest");
    image.resources(
        "com/google/api/client/googleapis/google(-api-client.properties|.p12|.jks)",
        "mozilla/public-suffix-list.txt");
  }
}
