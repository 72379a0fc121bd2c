package dev.baler.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.baler.intake.Delivery;
import dev.baler.intake.Delivery.OnBadInput;
import dev.baler.intake.Encoding;
import dev.baler.intake.Intake;
import dev.baler.intake.Receipt;
import dev.baler.pipeline.Gateway;
import dev.baler.pipeline.Stream;
import io.smallrye.common.annotation.NonBlocking;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** The routes under {@code /v1/streams}. */
@Path("/v1/streams")
@NonBlocking
public final class StreamsResource {
  private static final String ORIGIN = "http";

  private final Gateway gateway;
  private final Intake intake;
  private final Bodies bodies;

  StreamsResource(Gateway gateway, Intake intake, Bodies bodies) {
    this.gateway = gateway;
    this.intake = intake;
    this.bodies = bodies;
  }

  @POST
  @Path("/{stream}/events")
  public CompletionStage<Response> events(
      @PathParam("stream") String name, RoutingContext context) {
    Caller.of(context).requireStream(name);
    intake.checkStream(name);
    HttpServerRequest request = context.request();
    Encoding encoding = Bodies.encoding(request);
    var delivery =
        new Delivery(name, ORIGIN, request.getHeader("Idempotency-Key"), onBadInput(context));
    return bodies
        .process(
            request,
            intake.requestLimit(),
            workspace -> workspace.store(delivery, workspace.unpackBody(encoding)))
        .thenApply(StreamsResource::answer);
  }

  @POST
  @Path("/{stream}/flush")
  public CompletionStage<Response> flush(@PathParam("stream") String name, RoutingContext context) {
    Caller caller = Caller.of(context);
    caller.requireAdmin();
    return reply(
        existing(caller, name)
            .thenCompose(stream -> stream.flush().thenCompose(done -> describe(stream))));
  }

  @GET
  @Path("/{stream}")
  public CompletionStage<Response> state(@PathParam("stream") String name, RoutingContext context) {
    return reply(existing(Caller.of(context), name).thenCompose(StreamsResource::describe));
  }

  @GET
  public CompletionStage<Response> list(RoutingContext context) {
    Caller caller = Caller.of(context);
    List<CompletableFuture<ObjectNode>> states =
        gateway.streams().stream()
            .filter(stream -> caller.streams().allows(stream.name()))
            .map(StreamsResource::describe)
            .toList();
    return reply(
        CompletableFuture.allOf(states.toArray(CompletableFuture<?>[]::new))
            .thenApply(
                done ->
                    StateJson.ofAll(
                        gateway, states.stream().map(CompletableFuture::join).toList())));
  }

  private CompletableFuture<Stream> existing(Caller caller, String name) {
    caller.requireStream(name);
    return gateway.lookUp(name).thenApply(found -> found.orElseThrow(StreamsResource::unknown));
  }

  private static Problem unknown() {
    return new Problem(
        ErrorCode.UNKNOWN_STREAM,
        "There is no stream of that name. GET /v1/streams lists those that exist.");
  }

  private static CompletableFuture<ObjectNode> describe(Stream stream) {
    return stream
        .clusterState()
        .thenApply(state -> StateJson.of(stream.name(), stream.settings().files(), state));
  }

  private static CompletionStage<Response> reply(CompletableFuture<ObjectNode> body) {
    return Replies.onEventLoop(body).map(Replies::ok).toCompletionStage();
  }

  private static OnBadInput onBadInput(RoutingContext context) {
    List<String> strict = context.queryParam("strict");
    return switch (strict.isEmpty() ? "false" : String.join(",", strict).toLowerCase(Locale.ROOT)) {
      case "true", "" -> OnBadInput.STORE_NOTHING;
      case "false" -> OnBadInput.KEEP_AS_REJECTED;
      default -> throw new Problem(ErrorCode.BAD_REQUEST, "'strict' must be true or false.");
    };
  }

  private static Response answer(Receipt receipt) {
    return switch (receipt.outcome()) {
      case STORED ->
          receipt.rejected() == 0 ? allAccepted(receipt.accepted()) : Replies.ok(toJson(receipt));
      case ONLY_REJECTS ->
          throw problem(
              ErrorCode.NO_VALID_EVENTS,
              "The body gave no event, and is kept as rejected",
              receipt);
      case REFUSED ->
          throw problem(
              ErrorCode.STRICT_VIOLATION, "The request is strict, so nothing was stored", receipt);
    };
  }

  /** The usual answer, which is not worth a tree and a generator. */
  private static Response allAccepted(int count) {
    String json = "{\"accepted\":" + count + ",\"rejected\":0,\"errors\":[]}\n";
    return Response.ok(json.getBytes(UTF_8), MediaType.APPLICATION_JSON_TYPE).build();
  }

  private static Problem problem(ErrorCode code, String consequence, Receipt receipt) {
    String detail = consequence + ". First error: " + receipt.errors().get(0).rejection().message();
    return new Problem(code, detail, toJson(receipt));
  }

  private static ObjectNode toJson(Receipt receipt) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("accepted", receipt.accepted()).put("rejected", receipt.rejected());
    ArrayNode errors = json.putArray("errors");
    for (Receipt.BadInput error : receipt.errors()) {
      errors
          .addObject()
          .put("line", error.line())
          .put("reason", error.rejection().reason().code())
          .put("message", error.rejection().message());
    }
    return json;
  }
}
