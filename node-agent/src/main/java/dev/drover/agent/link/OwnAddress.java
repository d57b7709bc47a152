package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Threads;
import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The address at which other hosts reach this one, as last found. Only the first caller waits for a name server. */
public final class OwnAddress implements Supplier<String> {
    private static final Logger LOG = LoggerFactory.getLogger(OwnAddress.class);
    private static final long FRESH_NANOS = Duration.ofMinutes(1).toNanos();

    private final Callable<InetAddress> finder;
    private volatile @Nullable String known;
    private long foundAt;

    public OwnAddress(Callable<InetAddress> finder) {
        this.finder = finder;
    }

    @Override
    public synchronized String get() {
        if (known == null) {
            foundAt = System.nanoTime();
            find();
        } else if (System.nanoTime() - foundAt > FRESH_NANOS) {
            foundAt = System.nanoTime();
            Threads.start("own-address", this::find);
        }
        return requireNonNullElse(known, InetAddress.getLoopbackAddress().getHostAddress());
    }

    private void find() {
        try {
            known = finder.call().getHostAddress();
        } catch (Exception e) {
            LOG.warn("Cannot tell this host's address, at which jobs' steps reach it: {}", e.toString());
        }
    }
}
