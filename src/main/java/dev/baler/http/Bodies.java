package dev.baler.http;

import dev.baler.intake.Body;
import dev.baler.intake.Encoding;
import dev.baler.intake.Intake;
import dev.baler.intake.Job;
import dev.baler.intake.SizeLimit;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import jakarta.inject.Singleton;
import java.time.Duration;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** Reads the bodies of requests into the intake. Quarkus would gather each whole in memory. */
@Singleton
public final class Bodies {
  private final Vertx vertx;
  private final Intake intake;
  private final Duration timeout;

  Bodies(
      Vertx vertx,
      Intake intake,
      @ConfigProperty(name = "quarkus.http.read-timeout") Duration timeout) {
    this.vertx = vertx;
    this.intake = intake;
    this.timeout = timeout;
  }

  /** What the request's headers say of its compression; throws a {@link Problem} if unknown. */
  public static Encoding encoding(HttpServerRequest request) {
    String header = String.join(",", request.headers().getAll(HttpHeaders.CONTENT_ENCODING));
    return Encoding.fromHeader(header)
        .orElseThrow(
            () ->
                new Problem(
                    ErrorCode.UNSUPPORTED_ENCODING,
                    "Content-Encoding must be gzip or zstd, or be left out."));
  }

  /** The server has already refused a Content-Length that is not a number. */
  static long declaredBytes(HttpServerRequest request) {
    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    return length == null ? Body.UNKNOWN_LENGTH : Long.parseLong(length);
  }

  /** Asks for the body, so it comes after every check that the headers allow, and runs the job. */
  public <T> Future<T> process(HttpServerRequest request, SizeLimit limit, Job<T> job) {
    Body body = intake.newBody(declaredBytes(request), limit);
    UnreadBody.invite(request);
    return new Arrival(vertx, request, body, timeout)
        .start()
        .compose(whole -> Replies.onEventLoop(intake.submit(whole, job)));
  }
}
