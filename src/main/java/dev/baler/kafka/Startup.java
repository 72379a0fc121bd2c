package dev.baler.kafka;

import dev.baler.pipeline.Gateway;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.common.annotation.Identifier;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** The gateway opens before Quarkus starts, and gets its channels once the connector is there. */
@Singleton
final class Startup {
  void start(
      @Observes StartupEvent unused,
      Gateway gateway,
      @Identifier(Channels.NAME) Channels channels) {
    if (gateway.broker() instanceof Kafka kafka) {
      kafka.start(gateway, channels);
    }
  }
}
