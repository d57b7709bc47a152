package dev.drover.server.api.http;

import com.sun.management.UnixOperatingSystemMXBean;
import com.typesafe.config.Config;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.apache.pekko.Done;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.AttributeKey;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.settings.ServerSettings;
import org.apache.pekko.stream.ActorAttributes;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.SharedKillSwitch;
import org.apache.pekko.stream.TLSClosing;
import org.apache.pekko.stream.TLSProtocol.SessionBytes;
import org.apache.pekko.stream.TLSProtocol.SslTlsInbound;
import org.apache.pekko.stream.TLSProtocol.SslTlsOutbound;
import org.apache.pekko.stream.javadsl.BidiFlow;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.stream.javadsl.TLS;
import org.apache.pekko.stream.javadsl.TLSPlacebo;
import org.apache.pekko.stream.javadsl.Tcp;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.DurationConverters;

/** The API's port. It stacks HTTP on TCP itself, since Pekko's own binding has no way to close one connection. */
public final class Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Listener.class);
    private static final Duration SWEEP = Duration.ofSeconds(1);
    private static final byte TLS_HANDSHAKE = 22;

    static final AttributeKey<Boolean> PLAIN = AttributeKey.create("plain", Boolean.class);

    private final Router router;
    private final ActorSystem<?> system;
    private final ServerSettings settings;
    private final BidiFlow<HttpResponse, ByteString, ByteString, HttpRequest, NotUsed> secure;
    private final @Nullable BidiFlow<HttpResponse, ByteString, ByteString, HttpRequest, NotUsed> plain;
    private final Connections connections;

    private Listener(SSLContext tls, boolean alsoPlain, Router router, ActorSystem<?> system) {
        this.router = router;
        this.system = system;
        settings = ServerSettings.create(Adapter.toClassic(system));
        var http = Http.get(system).serverLayer(settings);
        secure = http.atop(TLS.create(() -> engine(tls), TLSClosing.eagerClose()));
        plain = alsoPlain ? http.atop(clear()) : null;
        Config limits = system.settings().config().getConfig("drover.http");
        connections = new Connections(
                withinFileLimit(limits.getInt("max-connections")),
                limits.getDuration("first-request-timeout"),
                limits.getDuration("next-request-timeout"),
                limits.getDuration("stalled-reader-timeout"),
                limits.getDuration("silence-timeout"));
    }

    /** A server that leaves its cluster first lets its requests finish. */
    public static CompletableFuture<Tcp.ServerBinding> open(
            String address, int port, SSLContext tls, boolean alsoPlain, Router router, ActorSystem<?> system) {
        return new Listener(tls, alsoPlain, router, system).bind(address, port);
    }

    private CompletableFuture<Tcp.ServerBinding> bind(String address, int port) {
        return Tcp.get(system)
                .bind(address, port, settings.getBacklog(), settings.getSocketOptions(), false, Optional.empty())
                .mapAsync(1, accepted -> {
                    serve(accepted);
                    return connections.makeRoom();
                })
                .to(Sink.ignore())
                .addAttributes(ActorAttributes.dispatcher("drover.http.accepting"))
                .run(system)
                .thenApply(this::bound)
                .toCompletableFuture();
    }

    private Tcp.ServerBinding bound(Tcp.ServerBinding binding) {
        system.scheduler().scheduleWithFixedDelay(SWEEP, SWEEP, connections::closeOverdue, system.executionContext());
        CoordinatedShutdown shutdown = CoordinatedShutdown.get(system);
        shutdown.addTask(
                CoordinatedShutdown.PhaseServiceUnbind(),
                "unbind",
                () -> binding.unbind().thenApply(unbound -> Done.done()));
        shutdown.addTask(CoordinatedShutdown.PhaseServiceRequestsDone(), "finish-requests", connections::drain);
        return binding;
    }

    private void serve(Tcp.IncomingConnection accepted) {
        SharedKillSwitch socket = KillSwitches.shared("socket");
        Connections.Connection connection = connections.add(socket);
        Flow<HttpRequest, HttpResponse, NotUsed> handler = Flow.of(HttpRequest.class)
                .mapAsync(1, request -> connection.answer(request, router.limitedUser(request), router::answer))
                .map(connection::sending);

        var unused = Flow.of(ByteString.class)
                .via(socket.flow())
                .map(connection.traffic::received)
                .watchTermination(Keep.right())
                .via(speaking(handler))
                .via(socket.flow())
                .via(connection.traffic)
                .watchTermination((read, written) ->
                        CompletableFuture.allOf(read.toCompletableFuture(), written.toCompletableFuture()))
                .join(accepted.flow())
                .addAttributes(lateCancellation())
                .run(system)
                .whenComplete((done, failure) -> connection.closed());
    }

    /** A connection's first byte tells TLS from plain HTTP. */
    private Flow<ByteString, ByteString, NotUsed> speaking(Flow<HttpRequest, HttpResponse, NotUsed> handler) {
        var clear = plain;
        return clear == null
                ? handler.join(secure)
                : Flow.of(ByteString.class).filter(ByteString::nonEmpty).flatMapPrefix(1, prefix -> {
                    ByteString first = ByteString.emptyByteString();
                    for (ByteString bytes : prefix) {
                        first = bytes;
                    }
                    return Flow.of(ByteString.class)
                            .prepend(Source.from(prefix))
                            .via(
                                    first.nonEmpty() && first.head() == TLS_HANDSHAKE
                                            ? handler.join(secure)
                                            : Flow.of(HttpRequest.class)
                                                    .map(request -> request.addAttribute(PLAIN, true))
                                                    .via(handler)
                                                    .join(clear))
                            .addAttributes(lateCancellation());
                });
    }

    /** As in Pekko's own binding: a cancellation must not overtake the last response. */
    private static Attributes lateCancellation() {
        return Attributes.apply(new Attributes.CancellationStrategy(Attributes.cancellationStrategyAfterDelay(
                DurationConverters.toScala(Duration.ofMillis(100)), Attributes.cancellationStrategyFailStage())));
    }

    private static BidiFlow<SslTlsOutbound, ByteString, ByteString, SslTlsInbound, NotUsed> clear() {
        return BidiFlow.fromFlows(
                        Flow.of(SslTlsOutbound.class),
                        Flow.<SessionBytes>create().<SslTlsInbound>map(bytes -> bytes))
                .atop(TLSPlacebo.getInstance());
    }

    private static SSLEngine engine(SSLContext tls) {
        SSLEngine engine = tls.createSSLEngine();
        engine.setUseClientMode(false);
        return engine;
    }

    /** Leaves files for the jars, the database, other servers and the images that are being sent. */
    private static int withinFileLimit(int wanted) {
        long files =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        long room = Math.max(16, files * 3 / 4 - 256);
        if (room < wanted) {
            LOG.warn(
                    "With a limit of {} open files this server takes {} connections, not {}. Raise LimitNOFILE or ulimit -n.",
                    files,
                    room,
                    wanted);
        }
        return (int) Math.min(wanted, room);
    }
}
