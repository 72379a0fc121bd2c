package dev.baler.intake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LanesTest {
  private static final int OVERSIZE_BYTES = 5 << 20;

  @AutoClose private final Lanes lanes = new Lanes(8 << 20, 2);

  @Test
  void onlyASmallJobRunsOnTheCallersThread() {
    assertThat(threadOf(1_000).join()).isSameAs(Thread.currentThread());
    assertThat(threadOf(1 << 20).join()).isNotSameAs(Thread.currentThread());
  }

  @Test
  void oversizeJobsRunOneAtATimeAndDelayNoOthers() {
    var started = new CompletableFuture<Thread>();
    var release = new CompletableFuture<Thread>();
    CompletableFuture<Thread> first =
        lanes.run(
            room -> {
              room.hold(OVERSIZE_BYTES);
              started.complete(Thread.currentThread());
              return release.join();
            });
    Thread oversizeThread = started.join();
    CompletableFuture<Thread> second = threadOf(OVERSIZE_BYTES);

    assertThat(threadOf(1 << 20).join()).isNotSameAs(oversizeThread);
    assertThat(second).isNotDone();
    release.complete(oversizeThread);
    assertThat(second.join()).isSameAs(first.join());
  }

  @Test
  void evenAnErrorReachesTheCaller() {
    CompletableFuture<Thread> failed =
        lanes.run(
            room -> {
              room.requireWorker();
              throw new OutOfMemoryError("made up");
            });

    assertThatThrownBy(failed::join).hasCauseInstanceOf(OutOfMemoryError.class);
  }

  private CompletableFuture<Thread> threadOf(int bytes) {
    return lanes.run(
        room -> {
          room.hold(bytes);
          return Thread.currentThread();
        });
  }
}
