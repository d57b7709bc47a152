package dev.drover.cli.terminal;

import java.util.stream.Collectors;

/** The whole terminal, with keys passed on as they are pressed. What it showed before returns when this is closed, or a signal ends the program. */
public final class FullScreen implements AutoCloseable {
    private static final String ENTER = "\033[?1049h\033[?25l";
    private static final String LEAVE = "\033[?25h\033[?1049l";
    private static final String HOME = "\033[H";
    private static final String ERASE_REST_OF_LINE = "\033[K";
    private static final String ERASE_BELOW = "\033[J";

    private final Terminal terminal;
    private final RawMode keys;
    private boolean closed;

    private FullScreen(Terminal terminal) {
        this.terminal = terminal;
        this.keys = RawMode.enter(terminal);
    }

    public static FullScreen enter(Terminal terminal) {
        FullScreen screen = new FullScreen(terminal);
        Runtime.getRuntime().addShutdownHook(new Thread(screen::close));
        screen.print(ENTER);
        return screen;
    }

    /** Shows as much as fits. The last column stays empty, since terminals differ on what follows a full line. */
    public void draw(String text, Window window) {
        print(text.lines()
                .limit(window.rows())
                .map(line -> Text.shortened(line, Math.max(4, window.columns() - 1)) + ERASE_REST_OF_LINE)
                .collect(Collectors.joining("\r\n", HOME, ERASE_BELOW)));
    }

    /** A signal's hook may have closed it, and the shell's screen must not be drawn over. */
    private synchronized void print(String text) {
        if (!closed) {
            terminal.print(text);
        }
    }

    @Override
    public synchronized void close() {
        try (keys) {
            print(LEAVE);
        } catch (Failure e) {
            // The terminal has hung up, so there is nothing to restore.
        }
        closed = true;
    }
}
