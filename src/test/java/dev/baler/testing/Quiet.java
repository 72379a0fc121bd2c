package dev.baler.testing;

import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Silences a package's log during tests that make it fail on purpose. */
public final class Quiet implements BeforeEachCallback, AfterEachCallback {
  private final Logger logger;

  public Quiet(String packageName) {
    logger = Logger.getLogger(packageName);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    logger.setLevel(Level.OFF);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    logger.setLevel(null);
  }
}
