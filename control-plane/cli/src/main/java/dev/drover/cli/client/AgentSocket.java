package dev.drover.cli.client;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Asks this host's agent where the cluster is, and for a token. The kernel tells the agent who is asking. */
final class AgentSocket {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int LONGEST_ANSWER = 1 << 20;

    private AgentSocket() {}

    /** Gives the agent's answer. Unless a token is needed, one that refuses the caller will do. */
    static Document ask(Path socket, boolean needsToken) {
        Retries retries = new Retries(PATIENCE);
        while (true) {
            Document answer = read(socket);
            if (answer.has("token") || !needsToken) {
                return answer;
            } else if (answer.number("status") != 429 || !retries.awaitNext(Duration.ZERO)) {
                throw new Failure(
                        answer.number("status") == 503 ? Failure.UNREACHABLE : Failure.FAILED, answer.text("detail"));
            }
        }
    }

    private static Document read(Path socket) {
        if (!Files.exists(socket)) {
            throw new Failure(
                    Failure.UNREACHABLE,
                    "No cluster is known: there is no client.json, and no agent's socket at " + socket
                            + ". Start one with 'drover up', or set DROVER_CONFIG to a cluster's client.json.");
        }
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            Thread alarm = closeLater(channel);
            try {
                channel.connect(UnixDomainSocketAddress.of(socket));
                byte[] answer = Channels.newInputStream(channel).readNBytes(LONGEST_ANSWER);
                if (answer.length == 0) {
                    throw new IOException("it hung up");
                }
                return JsonText.read(answer, "The answer from " + socket);
            } finally {
                alarm.interrupt();
            }
        } catch (IOException e) {
            String why = e instanceof ClosedChannelException
                    ? "it was silent for " + PATIENCE.toSeconds() + " s"
                    : Failure.describe(e);
            throw new Failure(
                    Failure.UNREACHABLE,
                    "No answer from the agent at " + socket + " (" + why
                            + "). Check that it is running, or set DROVER_URL and DROVER_TOKEN.");
        }
    }

    /** A channel has no deadlines of its own, and a frozen agent would hold the caller for ever. */
    private static Thread closeLater(SocketChannel channel) {
        Thread alarm = new Thread(() -> {
            try {
                Thread.sleep(PATIENCE.toMillis());
                channel.close();
            } catch (InterruptedException | IOException e) {
                // The answer came in time.
            }
        });
        alarm.setDaemon(true);
        alarm.start();
        return alarm;
    }
}
