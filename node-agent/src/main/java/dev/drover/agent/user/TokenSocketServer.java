package dev.drover.agent.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Threads;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.SocketAnswer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import jdk.net.ExtendedSocketOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers whoever connects to the socket, as the kernel names them. Nothing is read from a caller and no write waits,
 * so none can stall it. An account has one request to the servers at a time, whose answer all its callers share, so a
 * flood takes up only that account's turn.
 */
public final class TokenSocketServer {
    static final int MOST_WAITING_EACH = 128;

    private static final Logger LOG = LoggerFactory.getLogger(TokenSocketServer.class);
    private static final int MOST_ACCOUNTS_AT_ONCE = 256;

    private final SocketFile socket;
    private final Function<String, CompletableFuture<SocketAnswer>> vouch;
    private final SocketAnswer busy;
    private final Map<String, List<SocketChannel>> waiting = new HashMap<>();

    private TokenSocketServer(
            SocketFile socket, Function<String, CompletableFuture<SocketAnswer>> vouch, SocketAnswer busy) {
        this.socket = socket;
        this.vouch = vouch;
        this.busy = busy;
    }

    /** Serves until the socket is closed. {@code vouch} must not block, and must complete. */
    public static void open(
            SocketFile socket, Function<String, CompletableFuture<SocketAnswer>> vouch, SocketAnswer busy) {
        Threads.start("socket", new TokenSocketServer(socket, vouch, busy)::serve);
    }

    private void serve() {
        while (true) {
            try {
                receive(socket.channel().accept());
            } catch (ClosedChannelException e) {
                return;
            } catch (IOException e) {
                LOG.warn("Cannot take a caller on {}: {}", socket.path(), e.toString());
                // Most likely no descriptor is free, and trying again at once would spin.
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    private void receive(SocketChannel caller) throws IOException {
        String account;
        try {
            caller.configureBlocking(false);
            account = caller.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName();
        } catch (IOException e) {
            caller.close();
            throw e;
        }
        int place = enqueue(account, caller);
        if (place == 0) {
            answer(caller, busy);
        } else if (place == 1) {
            var unused = vouch.apply(account)
                    .whenComplete((answer, failure) ->
                            dequeue(account).forEach(each -> answer(each, requireNonNullElse(answer, busy))));
        }
    }

    /** Gives the caller's place in its account's queue, from 1, or 0 if there is no room. */
    private synchronized int enqueue(String account, SocketChannel caller) {
        List<SocketChannel> queue = waiting.get(account);
        if (queue == null ? waiting.size() >= MOST_ACCOUNTS_AT_ONCE : queue.size() >= MOST_WAITING_EACH) {
            return 0;
        }
        queue = waiting.computeIfAbsent(account, first -> new ArrayList<>());
        queue.add(caller);
        return queue.size();
    }

    private synchronized List<SocketChannel> dequeue(String account) {
        return requireNonNull(waiting.remove(account));
    }

    /** An answer is far smaller than a new socket's buffer, so one write takes it whole. */
    private static void answer(SocketChannel caller, SocketAnswer answer) {
        try (caller) {
            caller.write(ByteBuffer.wrap((Json.write(answer) + "\n").getBytes(UTF_8)));
        } catch (IOException e) {
            LOG.debug("A caller left before its answer", e);
        }
    }
}
