package dev.drover.agent.lease;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Threads;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One connection to the host's fence. Its caller asks one thing at a time. */
final class FenceLine implements AutoCloseable {
    private static final String GREETING = "drover-fence\t1";
    private static final String HUNG_UP = "";
    private static final long START_SECONDS = 10;
    private static final long SLICE_MILLIS = 250;
    private static final int SLICES = 8;

    /** Called on the line's thread. */
    public interface Listener {
        void holderGone();

        void hungUp(FenceLine line);
    }

    private final ProcessHandle fence;
    private final SocketChannel socket;
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();

    private FenceLine(ProcessHandle fence, SocketChannel socket) {
        this.fence = fence;
        this.socket = socket;
    }

    /** Starts a fence unless one is running. */
    static FenceLine open(Path program, Path directory, Listener listener) throws IOException {
        ProcessHandle fence = find(program, directory);
        // A socket's path must be short, which the data directory's need not be.
        FenceLine line = new FenceLine(
                fence, SocketChannel.open(UnixDomainSocketAddress.of("/proc/" + fence.pid() + "/cwd/fence.sock")));
        Threads.start("fence", () -> line.listen(listener));
        try {
            if (!line.answer().equals(GREETING)) {
                throw new IOException("the running one is of a newer Drover; run that version of the agent");
            }
            return line;
        } catch (IOException e) {
            line.close();
            throw e;
        }
    }

    private static ProcessHandle find(Path program, Path directory) throws IOException {
        ProcessBuilder command = new ProcessBuilder(program.toString(), "fence")
                .directory(directory.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        command.environment().clear();
        Process started = command.start();
        CompletableFuture<Boolean> spoke =
                new CompletableFuture<Boolean>().completeOnTimeout(false, START_SECONDS, TimeUnit.SECONDS);
        var unused = spoke.thenAccept(inTime -> {
            if (!inTime) {
                started.toHandle().destroyForcibly();
            }
        });
        try (BufferedReader output = started.inputReader(UTF_8)) {
            String said = requireNonNullElse(output.readLine(), "it did not start");
            if (!said.matches("\\d+")) {
                throw new IOException(said);
            }
            return ProcessHandle.of(Long.parseLong(said)).orElseThrow(() -> new IOException("it exited"));
        } finally {
            spoke.complete(true);
        }
    }

    private void listen(Listener listener) {
        ByteBuffer bytes = ByteBuffer.allocate(4096);
        StringBuilder line = new StringBuilder();
        try {
            while (socket.read(bytes.clear()) > 0) {
                for (bytes.flip(); bytes.hasRemaining(); ) {
                    char next = (char) bytes.get();
                    if (next != '\n') {
                        line.append(next);
                        continue;
                    }
                    if ("gone".contentEquals(line)) {
                        listener.holderGone();
                    } else {
                        answers.add(line.toString());
                    }
                    line.setLength(0);
                }
            }
        } catch (IOException e) {
            // The same as its end.
        }
        answers.add(HUNG_UP);
        listener.hungUp(this);
    }

    List<String> ask(Object... words) throws IOException {
        // An interrupt would close the channel, which every lockspace shares.
        boolean interrupted = Thread.interrupted();
        try {
            ByteBuffer bytes =
                    UTF_8.encode(Stream.of(words).map(String::valueOf).collect(Collectors.joining("\t", "", "\n")));
            while (bytes.hasRemaining()) {
                socket.write(bytes);
            }
            return List.of(answer().split("\t", -1));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Waits in slices, so that time for which this agent was frozen is not held against the fence. */
    private String answer() throws IOException {
        try {
            for (int slice = 0; slice < SLICES; slice++) {
                String answer = answers.poll(SLICE_MILLIS, TimeUnit.MILLISECONDS);
                if (HUNG_UP.equals(answer)) {
                    throw new IOException("it exited");
                }
                if (answer != null) {
                    return answer;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the wait for it was interrupted", e);
        }
        fence.destroyForcibly();
        throw new IOException("it did not answer, and was killed");
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            // Nothing was waiting to be sent.
        }
    }
}
