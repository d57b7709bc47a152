package dev.drover.agent.libvirt;

import dev.drover.agent.libvirt.Hypervisor.Listener;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.agent.work.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.libvirt.Connect;
import org.libvirt.Domain;
import org.libvirt.LibvirtException;
import org.libvirt.event.LifecycleListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections to one daemon. One carries events, and is opened again whenever it breaks. Each call borrows another
 * for itself, because a few calls stuck on a hung QEMU would block all others on their connection.
 */
final class LibvirtLink implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LibvirtLink.class);
    private static final Duration FIRST_RETRY = Duration.ofMillis(250);
    private static final Duration SLOWEST_RETRY = Duration.ofSeconds(15);
    private static final int KEEPALIVE_SECONDS = 1;
    private static final int KEEPALIVES_MISSED = 3;
    private static final Duration RESTART = Duration.ofSeconds(2);

    interface Call<T> {
        T on(Connect connection) throws LibvirtException, IOException, InterruptedException;
    }

    private final Daemon daemon;
    private final BlockingQueue<Connect> idle = new ArrayBlockingQueue<>(8);
    private final ExecutorService calls = Executors.newCachedThreadPool(Threads.named("libvirt-call"));
    private final CountDownLatch triedOnce = new CountDownLatch(1);
    private final Thread watcher = Threads.named("libvirt-link").newThread(this::stayConnected);

    /** Incomplete while the daemon is out of reach, so that calls wait for it instead of piling up on it. */
    private volatile CompletableFuture<String> uri = new CompletableFuture<>();

    private volatile @Nullable String neverAnswered = "it does not answer";
    private volatile @Nullable Listener listener;
    private volatile long lostNanos;

    LibvirtLink(Daemon daemon) {
        this.daemon = daemon;
    }

    /** Waits this long for the first try, and goes on trying whatever came of it. */
    void open(Duration patience) throws InterruptedException {
        watcher.start();
        if (!triedOnce.await(patience.toMillis(), TimeUnit.MILLISECONDS)) {
            LOG.warn("libvirt ({}) has not answered in {} s", daemon.setting(), patience.toSeconds());
        }
    }

    /** Why the daemon has not answered yet. A later break is taken to be a restart, and is waited out. */
    @Nullable
    String neverAnswered() {
        return neverAnswered;
    }

    boolean isSilent() {
        return neverAnswered == null && !uri.isDone() && System.nanoTime() - lostNanos > RESTART.toNanos();
    }

    void listen(Listener listener) {
        this.listener = listener;
    }

    void hint(String domain) {
        Optional.ofNullable(listener).ifPresent(told -> told.changed(domain));
    }

    /** The daemon's URI. */
    String address() throws IOException {
        CompletableFuture<String> present = uri;
        if (!present.isDone()) {
            throw new IOException("libvirt does not answer");
        }
        return present.join();
    }

    /** A native call cannot be cut short: one that is given up runs on, with its thread's interrupt flag set. */
    <T> T call(Duration deadline, Call<T> call) throws IOException, InterruptedException {
        Future<T> answer = submit(deadline, call);
        try {
            return answer.get(deadline.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw new HostFault(
                    "its libvirtd does not answer", "libvirt did not answer in " + deadline.toSeconds() + " s");
        } catch (ExecutionException e) {
            throw new IOException(Failures.describe(e), e);
        } finally {
            answer.cancel(true);
        }
    }

    private <T> Future<T> submit(Duration deadline, Call<T> call) throws IOException {
        try {
            return calls.submit(() -> {
                // Twice the deadline, so that the caller's own time-out comes first and words the failure.
                String address = uri.get(2 * deadline.toMillis(), TimeUnit.MILLISECONDS);
                daemon.mend();
                Connect connection = borrow(address);
                try {
                    return call.on(connection);
                } finally {
                    if (calls.isShutdown() || !idle.offer(connection)) {
                        discard(connection);
                    }
                }
            });
        } catch (RejectedExecutionException e) {
            throw new IOException("the agent is stopping", e);
        }
    }

    private Connect borrow(String address) throws LibvirtException {
        for (Connect connection = idle.poll(); connection != null; connection = idle.poll()) {
            if (connection.isAlive()) {
                return connection;
            }
            discard(connection);
        }
        return new Connect(address);
    }

    private void stayConnected() {
        Duration pause = FIRST_RETRY;
        try {
            while (!calls.isShutdown()) {
                try {
                    watch(daemon.reach());
                    LOG.warn("Lost libvirt ({}); its guests run on, and it will be dialled again", daemon.setting());
                    pause = FIRST_RETRY;
                } catch (LibvirtException | IOException | RuntimeException e) {
                    if (pause.equals(FIRST_RETRY) && !calls.isShutdown()) {
                        LOG.warn("Cannot reach libvirt ({}): {}", daemon.setting(), Failures.describe(e));
                    }
                    if (neverAnswered != null) {
                        neverAnswered = Failures.describe(e);
                    }
                    triedOnce.countDown();
                    pause = Collections.min(List.of(pause.multipliedBy(2), SLOWEST_RETRY));
                }
                Thread.sleep(pause.toMillis());
            }
        } catch (InterruptedException e) {
            LOG.debug("Closed the link to libvirt");
        }
    }

    /** Returns when the connection breaks. */
    private void watch(String address) throws LibvirtException, InterruptedException {
        Connect connection = new Connect(address);
        CountDownLatch broken = new CountDownLatch(1);
        LifecycleListener events = (domain, event) -> onEvent(domain);
        try {
            connection.registerCloseListener((closed, reason) -> broken.countDown());
            connection.addLifecycleListener(events);
            connection.setKeepAlive(KEEPALIVE_SECONDS, KEEPALIVES_MISSED);
            uri.complete(address);
            neverAnswered = null;
            triedOnce.countDown();
            Optional.ofNullable(listener).ifPresent(Listener::connected);
            broken.await();
        } finally {
            if (uri.isDone()) {
                lostNanos = System.nanoTime();
                uri = new CompletableFuture<>();
            }
            // Each listener holds a reference that would keep the connection open.
            quietly(connection::unregisterCloseListener);
            quietly(() -> connection.removeLifecycleListener(events));
            discard(connection);
            for (Connect spare = idle.poll(); spare != null; spare = idle.poll()) {
                discard(spare);
            }
        }
    }

    private int onEvent(Domain domain) {
        quietly(() -> hint(domain.getName()));
        quietly(domain::free);
        return 0;
    }

    private static void discard(Connect connection) {
        quietly(connection::close);
    }

    private interface Cleanup {
        void run() throws LibvirtException;
    }

    private static void quietly(Cleanup tidying) {
        try {
            tidying.run();
        } catch (LibvirtException e) {
            LOG.debug("Ignored on a broken connection: {}", e.getMessage());
        }
    }

    @Override
    public void close() {
        calls.shutdownNow();
        watcher.interrupt();
    }
}
