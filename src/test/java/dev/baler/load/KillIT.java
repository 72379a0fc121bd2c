package dev.baler.load;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Short forms of the runs in {@code loadtest/}, which make their own assertions. */
class KillIT {
  @Test
  void noEventIsLostOrRepeatedOnDisk() {
    KillRun.onDisk(5, 1, false);
  }

  @Test
  void norInAnIcebergTableWithItsUpkeepRunning() {
    KillRun.onDisk(2, 3, true);
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "BALER_TEST_MINIO", matches = ".+")
  void noEventIsLostOrRepeatedOnMinioWithOutages() {
    KillRun.onMinio(3, 2, false);
  }

  @Test
  void filesStayInTheBandThroughSwingsNewFieldsAndAKill() {
    SizeRun.run(2 << 20, 1);
  }
}
