package dev.drover.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Standard input's terminal passing on every key as it is pressed, until this is closed or a signal ends the program. */
public final class RawMode implements AutoCloseable {
    private static final int STTY_SECONDS = 5;

    private final Terminal terminal;
    private final @Nullable String saved;
    private boolean restored;

    private RawMode(Terminal terminal, @Nullable String saved) {
        this.terminal = terminal;
        this.saved = saved;
    }

    /** Does nothing if standard input is no terminal. */
    public static RawMode enter(Terminal terminal) {
        RawMode mode = new RawMode(terminal, stty("-g"));
        if (mode.isTerminal()) {
            Runtime.getRuntime().addShutdownHook(new Thread(mode::close));
            mode.begin();
        }
        return mode;
    }

    public boolean isTerminal() {
        return saved != null;
    }

    private synchronized void begin() {
        if (!restored) {
            terminal.setRaw(stty("raw", "-echo", "-iexten") != null);
        }
    }

    @Override
    public synchronized void close() {
        if (saved != null && !restored) {
            restored = true;
            terminal.setRaw(false);
            if (stty(saved) == null) {
                terminal.error("Cannot restore the terminal. Run 'stty sane'.");
            }
        }
    }

    /** What it printed, or null if it failed. Java 17 has no other way to a terminal's settings. */
    static @Nullable String stty(String... arguments) {
        List<String> command = new ArrayList<>(List.of("stty"));
        command.addAll(List.of(arguments));
        try {
            Process stty = new ProcessBuilder(command)
                    .redirectInput(ProcessBuilder.Redirect.INHERIT)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            if (!stty.waitFor(STTY_SECONDS, TimeUnit.SECONDS)) {
                stty.destroyForcibly();
                return null;
            }
            return stty.exitValue() == 0 ? new String(stty.getInputStream().readAllBytes(), UTF_8).strip() : null;
        } catch (IOException e) {
            return null;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return null;
        }
    }
}
