package dev.drover.server.http;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.ConnectionContext;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.ServerBinding;
import org.apache.pekko.http.javadsl.ServerBuilder;
import org.jspecify.annotations.Nullable;

/** The API's port. */
final class Listener {
    private Listener() {}

    /** With no TLS context it is plain HTTP. A server that leaves its cluster first lets its requests finish. */
    static CompletableFuture<ServerBinding> open(
            String address, int port, @Nullable SSLContext tls, Router router, ActorSystem<?> system) {
        ServerBuilder server = Http.get(system).newServerAt(address, port);
        return (tls == null ? server : server.enableHttps(ConnectionContext.httpsServer(tls)))
                .bind(router::answer)
                .thenApply(binding -> binding.addToCoordinatedShutdown(Duration.ofSeconds(1), system))
                .toCompletableFuture();
    }
}
