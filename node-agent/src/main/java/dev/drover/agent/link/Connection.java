package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Runner;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Pace;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.io.IOException;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One WebSocket, from hello to its end. */
final class Connection implements WebSocket.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final int TIMED_HEARTBEATS = 16;
    private static final int FULL_FRAME = 8 << 10;

    /** Called on the socket's thread, one message at a time. */
    interface Handler {
        void welcomed(Connection connection, ToAgent.Welcome welcome) throws IOException;

        void obey(Order order);

        void obey(LockspaceOrder order);

        void sleep(Connection connection);

        /** For a request that is only done, or fails. */
        void askVms(Connection connection, long request, Function<Runner, CompletableFuture<Void>> work);

        void readLog(Connection connection, ToAgent.ReadLog request);

        void ask(Connection connection, ToAgent.AskSlot request);

        void retain(Duration keep);

        void sendDigest(Connection connection);
    }

    private final ToServer.Hello hello;
    private final Handler handler;
    private final Duration silence;
    private final Clocks clocks;
    private final Receipts receipts;
    private final Outbox outbox = new Outbox();
    private final CompletableFuture<ToAgent.Welcome> welcome = new CompletableFuture<>();
    private final CompletableFuture<String> ended = new CompletableFuture<>();
    private StringBuilder partial = new StringBuilder();

    private final long[] sentNanos = new long[TIMED_HEARTBEATS];
    private long heartbeats;
    private long answeredNanos = System.nanoTime();
    private @Nullable Double rttMillis;
    private volatile Pace pace = Pace.USUAL;
    private boolean everySample;
    private long ticks;
    private HostFacts sentFacts;
    private @Nullable LoadSample heldBack;

    /** The server is given up once it has answered no heartbeat for {@code silence}. */
    Connection(ToServer.Hello hello, Handler handler, Receipts receipts, Duration silence, Clocks clocks) {
        this.receipts = receipts;
        this.clocks = clocks;
        this.hello = hello;
        sentFacts = hello.facts();
        this.handler = handler;
        this.silence = silence;
    }

    synchronized void sendFacts(HostFacts facts, boolean evenIfUnchanged) {
        if (evenIfUnchanged || !facts.equals(sentFacts)) {
            sentFacts = facts;
            outbox.addNews(new ToServer.Facts(facts), "");
        }
    }

    Outbox outbox() {
        return outbox;
    }

    boolean wasWelcomed() {
        return welcome.isDone();
    }

    /** Sends hello, and once welcomed whatever comes into the outbox. Returns why the connection ended. */
    String run(WebSocket socket) throws InterruptedException {
        try {
            send(socket, Json.write(hello));
            CompletableFuture.anyOf(welcome, ended).get(silence.toMillis(), TimeUnit.MILLISECONDS);
            beat();
            for (ToServer message; (message = outbox.take()) != null; ) {
                StringBuilder frame = new StringBuilder(Json.write(receipts.sending(message)));
                // A frame costs both ends more than a message does.
                while (frame.length() < FULL_FRAME && (message = outbox.poll()) != null) {
                    frame.append('\n').append(Json.write(receipts.sending(message)));
                }
                send(socket, frame);
            }
        } catch (ExecutionException e) {
            // A server that says goodbye and hangs up can fail a send just before its reason is read.
            end(ended.completeOnTimeout(String.valueOf(e.getCause()), 200, TimeUnit.MILLISECONDS)
                    .join());
        } catch (TimeoutException e) {
            end("the server does not answer");
        } finally {
            socket.abort();
        }
        return ended.join();
    }

    private void send(WebSocket socket, CharSequence lines)
            throws ExecutionException, InterruptedException, TimeoutException {
        socket.sendText(lines, true).get(silence.toMillis(), TimeUnit.MILLISECONDS);
    }

    void end(String why) {
        ended.complete(why);
        outbox.close();
    }

    synchronized void beat() {
        if (!wasWelcomed()) {
            return;
        }
        long now = System.nanoTime();
        if (clocks.haveJumped()) {
            end("the clock has jumped, as after a sleep");
        } else if (now - answeredNanos > silence.plus(pace.grace()).toNanos()) {
            end("the server answered no heartbeat for "
                    + silence.plus(pace.grace()).toSeconds() + " s");
        } else if (ticks++ % pace.slowdown() == 0) {
            sentNanos[(int) (++heartbeats % TIMED_HEARTBEATS)] = now;
            boolean withSample =
                    heartbeats % (AgentProtocol.SAMPLE.toMillis() / AgentProtocol.HEARTBEAT.toMillis()) == 0;
            outbox.add(new ToServer.Heartbeat(heartbeats, rttMillis, clocks.now()), withSample ? heldBack : null);
            heldBack = withSample ? null : heldBack;
        }
    }

    /** At a slower pace, the latest goes with a heartbeat. */
    synchronized void sample(LoadSample sample) {
        if (everySample || pace.equals(Pace.USUAL)) {
            heldBack = null;
            outbox.add(sample);
        } else {
            heldBack = sample;
        }
    }

    Pace pace() {
        return pace;
    }

    private synchronized void follow(ToAgent.HeartbeatAnswer answer) {
        pace = requireNonNullElse(answer.pace(), Pace.USUAL);
        everySample = answer.everySample();
    }

    private synchronized void answered(long number) {
        answeredNanos = System.nanoTime();
        if (number > 0 && number <= heartbeats && heartbeats - number < TIMED_HEARTBEATS) {
            rttMillis = (answeredNanos - sentNanos[(int) (number % TIMED_HEARTBEATS)]) / 1e6;
        }
    }

    @Override
    public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
        if (partial.length() + part.length() > AgentProtocol.LONGEST_MESSAGE) {
            end("the server sent too long a message");
            return null;
        }
        partial.append(part);
        if (last) {
            String text = partial.toString();
            partial = new StringBuilder();
            for (String line : text.split("\n", -1)) {
                read(line);
            }
        }
        socket.request(1);
        return null;
    }

    private void read(String text) {
        try {
            ToAgent message = Json.MAPPER.readValue(text, ToAgent.class);
            if (message instanceof ToAgent.Goodbye goodbye) {
                end("the server said: " + goodbye.reason());
            } else if (message instanceof ToAgent.Welcome welcoming) {
                open(welcoming);
            } else if (wasWelcomed() && !ended.isDone()) {
                dispatch(message);
            }
        } catch (IOException | RuntimeException e) {
            // Hanging up would only have the server send it again.
            LOG.warn("Ignored a message that cannot be read: {}", e.toString());
        }
    }

    private void open(ToAgent.Welcome welcoming) {
        try {
            handler.welcomed(this, welcoming);
            answered(0);
            welcome.complete(welcoming);
        } catch (IOException e) {
            end(String.valueOf(e.getMessage()));
        }
    }

    /** A message or an order that only a newer Drover knows is null, and is passed over. */
    private void dispatch(@Nullable ToAgent message) {
        if (message instanceof ToAgent.HeartbeatAnswer answer) {
            answered(answer.number());
            follow(answer);
        } else if (message instanceof ToAgent.Receipt receipt) {
            receipts.received(receipt.number());
        } else if (message instanceof ToAgent.AskDigest) {
            handler.sendDigest(this);
        } else if (message instanceof ToAgent.Sleep) {
            handler.sleep(this);
        } else if (message instanceof ToAgent.TypeOnConsole request) {
            handler.askVms(
                    this,
                    request.request(),
                    vms -> vms.type(request.attempt(), Base64.getDecoder().decode(request.base64())));
        } else if (message instanceof ToAgent.OpenStream request) {
            handler.askVms(this, request.request(), vms -> vms.openStream(request));
        } else if (message instanceof ToAgent.RemoveVolume request) {
            handler.askVms(this, request.request(), vms -> vms.removeVolume(request.volume()));
        } else if (message instanceof ToAgent.ReadLog request) {
            handler.readLog(this, request);
        } else if (message instanceof ToAgent.AskSlot request && request.asked() != null) {
            handler.ask(this, request);
        } else if (message instanceof ToAgent.Retain retain) {
            handler.retain(Duration.ofSeconds(retain.seconds()));
        } else if (message instanceof ToAgent.OfLockspace ordered
                && ordered.order() != null
                && ordered.linkEpoch() == welcome.join().linkEpoch()) {
            handler.obey(ordered.order());
        } else if (message instanceof ToAgent.Ordered ordered
                && ordered.order() != null
                && ordered.linkEpoch() == welcome.join().linkEpoch()) {
            handler.obey(ordered.order());
        }
    }

    @Override
    public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
        end("the server hung up" + (reason.isEmpty() ? "" : ": " + reason));
        return null;
    }

    @Override
    public void onError(WebSocket socket, Throwable error) {
        end(error.toString());
    }
}
