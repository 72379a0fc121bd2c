package dev.baler.firehose;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.baler.config.Configuration;
import dev.baler.http.Bodies;
import dev.baler.http.Problems;
import dev.baler.http.Replies;
import dev.baler.intake.Encoding;
import dev.baler.intake.Intake;
import dev.baler.intake.Job;
import dev.baler.intake.SizeLimit;
import dev.baler.pipeline.Gateway;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Response;
import java.time.Clock;
import java.util.concurrent.CompletionStage;

/** The one route of the Firehose API. */
@Path("/")
public final class FirehoseResource {
  private static final String MEDIA_TYPE = "application/x-amz-json-1.1";

  /** Firehose's 4 MiB of records come to 5.4 MiB in base64. */
  private static final SizeLimit CALL_LIMIT =
      new SizeLimit(16 << 20, "Send smaller batches; Firehose itself allows 4 MiB of records.");

  private final Gateway gateway;
  private final Intake intake;
  private final Bodies bodies;
  private final Problems problems;
  private final Keys keys;

  FirehoseResource(
      Gateway gateway,
      Intake intake,
      Bodies bodies,
      Problems problems,
      Configuration configuration) {
    this.gateway = gateway;
    this.intake = intake;
    this.bodies = bodies;
    this.problems = problems;
    this.keys = new Keys(configuration.auth(), Clock.systemUTC());
  }

  @POST
  public CompletionStage<Response> call(RoutingContext context) {
    try {
      return bodies
          .process(context.request(), limit(), job(context))
          .toCompletionStage()
          .thenApply(reply -> Replies.of(200, MEDIA_TYPE, reply).build())
          .exceptionally(this::refuse);
    } catch (RuntimeException e) {
      return completedFuture(refuse(e));
    }
  }

  private Job<ObjectNode> job(RoutingContext context) {
    HttpServerRequest request = context.request();
    Keys.Claim claim = keys.claim(request.headers(), context.queryParams());
    Operation operation = Operation.of(request.getHeader("X-Amz-Target"));
    Encoding encoding = Bodies.encoding(request);
    String invocationId = request.getHeader("amz-sdk-invocation-id");
    return workspace -> {
      Call call = new Call(intake, workspace, claim.verify(workspace.openBody()), encoding);
      return switch (operation) {
        case PUT_RECORD -> call.putRecord(invocationId);
        case PUT_RECORD_BATCH -> call.putRecordBatch(invocationId);
        case DESCRIBE_DELIVERY_STREAM -> completedFuture(call.describeDeliveryStream());
        case LIST_DELIVERY_STREAMS -> completedFuture(call.listDeliveryStreams(gateway.streams()));
      };
    };
  }

  private SizeLimit limit() {
    SizeLimit configured = intake.requestLimit();
    return configured.bytes() < CALL_LIMIT.bytes() ? configured : CALL_LIMIT;
  }

  private Response refuse(Throwable failure) {
    Fault fault = Fault.of(failure);
    problems.count(fault.type().awsName());
    return Replies.of(fault.type().status(), MEDIA_TYPE, fault.toJson())
        .header("x-amzn-ErrorType", fault.type().awsName())
        .build();
  }
}
