package dev.baler.compact;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.baler.settings.Location;
import dev.baler.store.Fanout;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** A run's threads. Those for folders wait for the other two kinds, which wait for none. */
final class Workers implements AutoCloseable {

  private static final int FOLDERS_IN_FLIGHT = 16;

  final Pool folders;
  final Pool io;
  final Pool cpu;

  /** Whether no file is in a bucket. */
  final boolean local;

  record Pool(ExecutorService executor, int threads) {
    static Pool of(String name, int threads) {
      var factory = new ThreadFactoryBuilder().setNameFormat(name + "-%d").setDaemon(true).build();
      return new Pool(Executors.newFixedThreadPool(threads, factory), threads);
    }

    <T> void forEach(List<T> items, Consumer<T> action) {
      forEachIndex(items.size(), i -> action.accept(items.get(i)));
    }

    /** Starts them in order, stops at the first failure, and waits for those that are running. */
    void forEachIndex(int count, IntConsumer action) {
      AtomicInteger next = new AtomicInteger();
      Fanout tasks = new Fanout(executor);
      for (int thread = 0; thread < Math.min(threads, count); thread++) {
        tasks.fork(
            () -> {
              for (int i = next.getAndIncrement();
                  i < count && !tasks.hasFailed();
                  i = next.getAndIncrement()) {
                action.accept(i);
              }
            });
      }
      tasks.join();
    }
  }

  /** Uses many more threads for a bucket, where they mostly wait. */
  Workers(Limits limits, boolean local) {
    this.local = local;
    int forFolders = local ? 2 * limits.threads() : Math.max(1, limits.requests() / 4);
    folders = Pool.of("compact", Math.min(forFolders, FOLDERS_IN_FLIGHT));
    io =
        Pool.of(
            "compact-io",
            local ? Math.min(4 * limits.threads(), limits.requests()) : limits.requests());
    cpu = Pool.of("compact-cpu", limits.threads());
  }

  static boolean isLocal(Location place) {
    return place.kind() == Location.Kind.DIRECTORY;
  }

  @Override
  public void close() {
    List.of(folders, io, cpu).forEach(pool -> pool.executor().shutdownNow());
  }
}
