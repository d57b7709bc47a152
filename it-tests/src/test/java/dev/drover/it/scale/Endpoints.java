package dev.drover.it.scale;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Where the servers listen. Each new connection goes to the next in turn. */
record Endpoints(
        List<InetSocketAddress> addresses, @Nullable SSLContext tls, AtomicInteger dialled) {
    InetSocketAddress next() {
        return addresses.get(dialled.getAndIncrement() % addresses.size());
    }
}
