package dev.drover.server.api.vm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.GuestStream;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Authenticator;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.stream.GuestStreams;
import dev.drover.server.vm.Run;
import java.io.EOFException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.StreamSupport;
import org.apache.pekko.NotUsed;
import org.apache.pekko.http.javadsl.model.ContentType;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.http.javadsl.model.ws.BinaryMessage;
import org.apache.pekko.http.javadsl.model.ws.Message;
import org.apache.pekko.http.javadsl.model.ws.WebSocketUpgrade;
import org.apache.pekko.stream.javadsl.Flow;
import org.apache.pekko.stream.javadsl.Keep;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import scala.jdk.javaapi.CollectionConverters;

/** The routes that carry bytes from a VM's host: its screen, its SSH port and its backups. */
public record VmStreamRoutes(VmRoutes vms, GuestStreams streams, Authenticator authenticator) implements Resource {
    private static final String PROTOCOL = "binary";
    private static final int LARGEST_CHUNK = 128 << 10;
    /** How the record begins that ends a ZIP file. */
    private static final ByteString ZIP_END = ByteString.fromString("PK\5\6");

    private static final int ZIP_END_BYTES = 22;

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("vmVnc", "GET /v1/vms/{id}/vnc", Access.USER)
                        .summary("A WebSocket whose binary messages are a VNC connection to a guest's screen")
                        .gives(101, Body.NONE)
                        .unresumable()
                        .to(call -> socket(call, GuestStream.Kind.VNC)),
                Route.of("vmSsh", "GET /v1/vms/{id}/ssh", Access.USER)
                        .summary("A WebSocket whose binary messages are a connection to port 22 of a guest behind NAT")
                        .gives(101, Body.NONE)
                        .unresumable()
                        .to(call -> socket(call, GuestStream.Kind.SSH)),
                Route.of("vmScreenshot", "GET /v1/vms/{id}/screenshot", Access.USER)
                        .summary("A guest's screen, as a PNG")
                        .gives(200, new Body("image/png", null, false))
                        .to(call -> download(
                                call,
                                new GuestStream(GuestStream.Kind.SCREENSHOT, 0),
                                MediaTypes.IMAGE_PNG.toContentType())),
                Route.of("downloadBackup", "GET /v1/vms/{id}/backups/{number}", Access.USER)
                        .summary(
                                "The backup that this operation made, as a ZIP file. Its host removes it once it has been sent whole")
                        .gives(200, Body.BYTES)
                        .unresumable()
                        .to(call -> download(
                                call,
                                new GuestStream(
                                        GuestStream.Kind.BACKUP,
                                        Call.number("The operation's number", call.path("number"), 1, Long.MAX_VALUE)),
                                ContentTypes.APPLICATION_OCTET_STREAM)),
                Route.of("agentStream", "GET /v1/agents/{host}/streams/{ticket}", Access.AGENT)
                        .summary("The WebSocket that an agent opens when it is asked for one of those")
                        .gives(101, Body.NONE)
                        .to(call -> completedFuture(upgraded(
                                call,
                                call.upgrade(),
                                streams.accept(call.caller().name(), call.path("ticket"))))));
    }

    private CompletableFuture<HttpResponse> socket(Call call, GuestStream.Kind kind) {
        WebSocketUpgrade upgrade = call.upgrade();
        return open(call, new GuestStream(kind, 0)).thenApply(host -> upgraded(call, upgrade, host));
    }

    /** The way to the host stays open and silent, since closing it would end the other way too. */
    private CompletableFuture<HttpResponse> download(Call call, GuestStream stream, ContentType type) {
        return open(call, stream)
                .thenApply(host -> HttpResponse.create()
                        .withEntity(HttpEntities.createChunked(
                                type,
                                Source.<ByteString>maybe()
                                        .viaMat(
                                                stream.kind() == GuestStream.Kind.BACKUP ? host.via(wholeZip()) : host,
                                                Keep.left())
                                        .watchTermination((silence, ended) -> ended.whenComplete(
                                                (done, failure) -> silence.complete(Optional.empty()))))));
    }

    /** The connection of an agent that is killed ends like any other, and the answer must not then look complete. */
    private static Flow<ByteString, ByteString, NotUsed> wholeZip() {
        AtomicReference<ByteString> tail = new AtomicReference<>(ByteString.emptyByteString());
        return Flow.of(ByteString.class)
                .map(bytes -> {
                    tail.set(requireNonNull(tail.get()).concat(bytes).takeRight(ZIP_END_BYTES));
                    return bytes;
                })
                .concatLazy(Source.lazySource(
                        () -> requireNonNull(tail.get()).take(ZIP_END.size()).equals(ZIP_END)
                                ? Source.<ByteString>empty()
                                : Source.<ByteString>failed(
                                        new EOFException("a host broke off the download of a backup"))));
    }

    private CompletableFuture<Flow<ByteString, ByteString, NotUsed>> open(Call call, GuestStream stream) {
        return vms.own(call).thenCompose(vm -> {
            Run run = stream.kind() == GuestStream.Kind.BACKUP ? vm.run() : vm.current();
            if (run == null || (stream.kind() != GuestStream.Kind.BACKUP && run.startedAt() == null)) {
                throw new Refusal(
                                Refusal.Code.WRONG_STATE,
                                "VM " + vm.id() + " is " + vm.state() + ".",
                                "Start it, or wait until it runs.")
                        .exception();
            }
            return streams.open(call.caller().name(), run.placement(), vm.blueprint(), stream);
        });
    }

    private HttpResponse upgraded(Call call, WebSocketUpgrade upgrade, Flow<ByteString, ByteString, NotUsed> other) {
        Flow<Message, Message, NotUsed> messages = Flow.of(Message.class)
                .flatMapConcat(message -> message.asBinaryMessage().getStreamedData())
                .<ByteString>mapConcat(bytes -> () -> CollectionConverters.asJava(bytes.grouped(LARGEST_CHUNK)))
                .via(other)
                .via(authenticator.untilLapse(call))
                .keepAlive(GuestStream.KEEP_ALIVE, ByteString::emptyByteString)
                .map(BinaryMessage::create);
        // A browser that names protocols, as it must to send its token, wants one of them chosen.
        return StreamSupport.stream(upgrade.getRequestedProtocols().spliterator(), false)
                        .anyMatch(PROTOCOL::equals)
                ? upgrade.handleMessagesWith(messages, PROTOCOL)
                : upgrade.handleMessagesWith(messages);
    }
}
