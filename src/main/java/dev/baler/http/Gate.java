package dev.baler.http;

import dev.baler.config.Configuration;
import dev.baler.intake.SizeLimit;
import dev.baler.pipeline.Refusal;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Set;

/**
 * Stands before every route. Where credentials are configured, a request passes only with a token
 * or to one of the few routes named here, so a route that is added later starts out closed.
 */
@Singleton
final class Gate {
  /** Before anything of Quarkus's, and so before any of the body is read. */
  private static final int FIRST = Integer.MIN_VALUE;

  private static final Set<String> OPEN_TO_READ =
      Set.of(
          "/",
          "/q/health",
          "/q/health/live",
          "/q/health/ready",
          "/q/health/started",
          "/q/metrics",
          "/q/openapi");

  private final Tokens tokens;
  private final SizeLimit limit;
  private final Problems problems;

  Gate(Configuration configuration, Problems problems) {
    this.tokens = new Tokens(configuration.auth());
    this.limit = SizeLimit.ofRequestSize(configuration.gateway().limits().requestBytes());
    this.problems = problems;
  }

  void install(@Observes Router router) {
    router.route().order(FIRST).handler(this::admit).failureHandler(problems::fromRouter);
    for (int status : new int[] {400, 404, 405}) {
      router.errorHandler(status, context -> problems.send(context, Problems.ofStatus(status)));
    }
  }

  private void admit(RoutingContext context) {
    UnreadBody.watch(context);
    if (!needsNoToken(context)) {
      try {
        tokens.identify(context.request().getHeader(HttpHeaders.AUTHORIZATION)).attachTo(context);
        // Quarkus's own limit comes next, and would not say what it is.
        limit.check(Bodies.declaredBytes(context.request()));
      } catch (Problem | Refusal refused) {
        problems.send(context, Problem.of(refused));
        return;
      }
    }
    context.next();
  }

  private static boolean needsNoToken(RoutingContext context) {
    HttpMethod method = context.request().method();
    String path = context.request().path();
    boolean signedForFirehose = method.equals(HttpMethod.POST) && "/".equals(path);
    boolean reads = method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD);
    return signedForFirehose || (reads && path != null && OPEN_TO_READ.contains(path));
  }
}
