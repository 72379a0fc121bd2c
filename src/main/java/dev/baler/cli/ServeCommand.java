package dev.baler.cli;

import dev.baler.config.Configuration;
import dev.baler.kafka.Kafka;
import dev.baler.pipeline.Broker;
import dev.baler.pipeline.Gateway;
import dev.baler.settings.KafkaSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "serve", description = "Run the gateway, until SIGTERM or Ctrl-C.")
final class ServeCommand implements Runnable {
  @Mixin ConfigOption config = new ConfigOption();

  /** Everything that can refuse the start does so before Quarkus is loaded. */
  @Override
  public void run() {
    Configuration configuration = config.load();
    Ports.checkFree(configuration);
    KafkaSettings kafka = configuration.kafka();
    Broker broker = kafka == null ? Broker.NONE : new Kafka(kafka, configuration.gateway());
    new Server(configuration, Gateway.open(configuration.gateway(), broker)).run();
  }
}
