package dev.drover.agent.job.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.SlotRequest;
import dev.drover.protocol.api.job.SessionInput;
import dev.drover.protocol.api.job.SessionView;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes calls to sessions' relays, all on one thread. A relay is its owner's process, so it gets a deadline and a bound. */
final class Relays implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Relays.class);
    private static final int MOST_CALLS = 2048;
    private static final int LONGEST_ANSWER = 2 * SessionInput.MOST_BYTES + 100;
    private static final Duration DEADLINE = SlotRequest.LONGEST_WAIT.minusSeconds(2);
    private static final Pattern HEAD = Pattern.compile("(\\d{1,18}) (\\d{1,6}) (\\d{1,6}) (-1|\\d{1,3})\n");

    private final Selector selector = Selector.open();
    private final Semaphore room = new Semaphore(MOST_CALLS);
    private final ByteBuffer buffer = ByteBuffer.allocate(LONGEST_ANSWER);

    private record Call(ByteArrayOutputStream heard, CompletableFuture<SessionView> answer) {}

    Relays() throws IOException {
        Threads.start("relays", this::listen);
    }

    /** It fails if there is no whole answer in time, and may then be repeated. */
    CompletableFuture<SessionView> call(Path socket, String line, byte[] bytes) {
        CompletableFuture<SessionView> answer = new CompletableFuture<>();
        if (!room.tryAcquire()) {
            return CompletableFuture.failedFuture(new IOException("too many calls are under way"));
        }
        var unused = answer.orTimeout(DEADLINE.toMillis(), TimeUnit.MILLISECONDS)
                .whenComplete((view, failure) -> room.release());
        try {
            SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
            unused = answer.whenComplete((view, failure) -> hangUp(channel));
            channel.configureBlocking(false);
            channel.connect(UnixDomainSocketAddress.of(socket));
            // A request is smaller than a new socket's buffer, and the relay ignores one that is not whole.
            channel.write(new ByteBuffer[] {UTF_8.encode(line + "\n"), ByteBuffer.wrap(bytes)});
            channel.shutdownOutput();
            channel.register(selector, SelectionKey.OP_READ, new Call(new ByteArrayOutputStream(), answer));
            selector.wakeup();
        } catch (IOException | IllegalStateException e) {
            answer.completeExceptionally(e);
        }
        return answer;
    }

    private void hangUp(SocketChannel channel) {
        try {
            channel.close();
            // The descriptor is freed only by the next selection.
            selector.wakeup();
        } catch (IOException e) {
            LOG.debug("Cannot close a call to a relay", e);
        }
    }

    private void listen() {
        try {
            while (selector.isOpen()) {
                selector.select(this::hear);
            }
        } catch (ClosedSelectorException e) {
            LOG.debug("Closed, so the sessions are left to the next agent");
        } catch (IOException e) {
            LOG.error("Cannot hear sessions any more", e);
        }
    }

    private void hear(SelectionKey key) {
        Call call = (Call) key.attachment();
        try {
            int count = ((SocketChannel) key.channel()).read(buffer.clear());
            if (count < 0) {
                call.answer().complete(parse(call.heard().toByteArray()));
            } else if (call.heard().size() + count > LONGEST_ANSWER) {
                throw new IOException("its answer is too long");
            } else {
                call.heard().write(buffer.array(), 0, count);
            }
        } catch (IOException e) {
            call.answer().completeExceptionally(e);
        }
    }

    private static SessionView parse(byte[] answer) throws IOException {
        Matcher head = HEAD.matcher(new String(answer, 0, Math.min(answer.length, 100), StandardCharsets.ISO_8859_1));
        if (!head.lookingAt()
                || head.end() + Integer.parseInt(head.group(2)) + Integer.parseInt(head.group(3)) != answer.length) {
            throw new IOException("its answer is not whole");
        }
        int errorsAt = head.end() + Integer.parseInt(head.group(2));
        int exitCode = Integer.parseInt(head.group(4));
        return new SessionView(
                Long.parseLong(head.group(1)),
                Base64.getEncoder().encodeToString(Arrays.copyOfRange(answer, head.end(), errorsAt)),
                Base64.getEncoder().encodeToString(Arrays.copyOfRange(answer, errorsAt, answer.length)),
                exitCode < 0 ? null : exitCode);
    }

    @Override
    public void close() {
        try {
            selector.close();
        } catch (IOException e) {
            LOG.debug("Cannot close the relays' selector", e);
        }
    }
}
