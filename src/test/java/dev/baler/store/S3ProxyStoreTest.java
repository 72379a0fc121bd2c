package dev.baler.store;

import dev.baler.testing.S3Proxy;
import dev.baler.testing.S3Server;

class S3ProxyStoreTest extends S3Contract {
  @Override
  S3Server server() {
    return S3Proxy.shared();
  }

  @Override
  boolean isAtomicUnderRaces() {
    return false;
  }
}
