import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.smallrye.common.annotation.NonBlocking;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.config.ConfigProvider;

/** Takes Baler's requests on the event loop, and does nothing with them. */
@Path("/v1/streams/{stream}/events")
public class EmptyRoute {
  @POST
  @NonBlocking
  public String events(byte[] body) {
    return "{}";
  }

  /** Answers each request with the value of that setting, such as the port. */
  @QuarkusMain
  public static class Main implements QuarkusApplication {
    @Override
    public int run(String... args) {
      Requests.serve(key -> ConfigProvider.getConfig().getValue(key, String.class));
      return 0;
    }
  }
}
