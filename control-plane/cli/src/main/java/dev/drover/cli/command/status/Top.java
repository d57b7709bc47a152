package dev.drover.cli.command.status;

import dev.drover.cli.client.Client;
import dev.drover.cli.command.Relay;
import dev.drover.cli.command.job.SessionCommands;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.FullScreen;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Text;
import dev.drover.cli.terminal.Window;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** {@code top}. Load is sampled and has no events, so it is read again at the samples' own pace. Keys, the server and the screen each have a thread, so that none waits for another. */
public final class Top {
    private static final Option ONCE =
            Option.flag("--once", "Print it once, as it does when the output is no terminal");
    private static final int CONTROL_C = 3;
    private static final Window USUAL = new Window(24, 80);

    private final Client client;
    private final CompletableFuture<Integer> status = new CompletableFuture<>();
    private final Semaphore changed = new Semaphore(0);
    private volatile Function<Window, String> page;

    private Top(Client client, ClusterSnapshot first) {
        this.client = client;
        this.page = window -> first.text(window.rows());
    }

    public static Command command() {
        return Command.of("top", "Watch the busiest hosts and slots; q leaves", "", Top::run, ONCE);
    }

    private static int run(Invocation call) {
        if (call.json()) {
            throw Failure.usage("top is for people. Use 'drover host list' and 'drover slot list' with -o json.");
        }
        ClusterSnapshot first = ClusterSnapshot.take(call.client());
        if (call.arguments().has(ONCE)
                || !Boolean.getBoolean("drover.stdout.terminal")
                || SessionCommands.term(call.environment()).equals("dumb")
                || Window.now().isEmpty()) {
            call.terminal().print(first.text(Integer.MAX_VALUE));
            return 0;
        }
        return new Top(call.client(), first).watch(call.terminal());
    }

    private int watch(Terminal terminal) {
        try (FullScreen screen = FullScreen.enter(terminal)) {
            // Where Java cannot tell, a new size is seen with the next sample.
            Window.onChange(changed::release);
            CompletableFuture<Integer> ended = status.whenComplete((exit, fault) -> changed.release());
            Relay.start(status, this::awaitLeave);
            Relay.start(status, this::keepReading);
            while (!status.isDone()) {
                Window window = Window.now().orElse(USUAL);
                screen.draw(page.apply(window), window);
                changed.acquireUninterruptibly();
                changed.drainPermits();
            }
            return ended.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Failure failure ? failure : e;
        }
    }

    private void awaitLeave() throws IOException {
        for (int key = 0; key >= 0 && key != 'q' && key != CONTROL_C; ) {
            key = System.in.read();
        }
        status.complete(0);
    }

    private void keepReading() {
        while (!status.isDone()) {
            Client.pause(AgentProtocol.SAMPLE);
            try {
                ClusterSnapshot latest = ClusterSnapshot.take(client);
                page = window -> latest.text(window.rows());
            } catch (Failure e) {
                page = window -> wrapped(Text.harmless(e.getMessage()), window) + "\nTrying again; q leaves.";
            }
            changed.release();
        }
    }

    private static String wrapped(String text, Window window) {
        return text.replaceAll("(.{1," + Math.max(1, window.columns() - 1) + "})(?: |$)", "$1\n");
    }
}
