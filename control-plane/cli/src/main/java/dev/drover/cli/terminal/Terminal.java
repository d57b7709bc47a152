package dev.drover.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Results go to stdout, and progress and errors to stderr, always in UTF-8. */
public final class Terminal {
    private static final String ERASE_LINE = "\r\033[K";
    private static final int PROGRESS_WIDTH = 79;
    private static final long PLAIN_PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final OutputStream out;
    private final PrintStream err;
    private final boolean colours;
    private final boolean redraws;
    private boolean progressShown;
    private boolean raw;
    private long nextPlainProgress = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);

    /** The colours of the timeline, by their ANSI codes. */
    public enum Colour {
        DIM(2),
        RED(31),
        GREEN(32),
        YELLOW(33),
        BLUE(34),
        CYAN(36);

        private final int code;

        Colour(int code) {
            this.code = code;
        }
    }

    /** {@code colours} says that stdout takes colour, and {@code redraws} that a line on stderr can be redrawn. */
    public Terminal(OutputStream out, OutputStream err, boolean colours, boolean redraws) {
        this.out = out;
        this.err = new PrintStream(err, true, UTF_8);
        this.colours = colours;
        this.redraws = redraws;
    }

    /** One that shows nothing, as for a wait that must tell of no progress. */
    public static Terminal silent() {
        return new Terminal(OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), false, false);
    }

    public void println(String line) {
        print(line + "\n");
    }

    public void print(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        write(bytes, bytes.length);
    }

    public synchronized void write(byte[] bytes, int length) {
        endProgress();
        try {
            out.write(bytes, 0, length);
        } catch (IOException e) {
            throw isBrokenPipe(e)
                    ? new Failure(Failure.CLOSED_PIPE, "The reader has gone.")
                    : Failure.failed("Cannot write the output: " + Failure.describe(e) + ".");
        }
    }

    /** The JDK gives only the C library's words for it, which LANGUAGE translates. So another pipe is broken to learn them. */
    private static boolean isBrokenPipe(IOException fault) {
        if ("Broken pipe".equals(fault.getMessage())) {
            return true;
        }
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException broken) {
            return Objects.equals(broken.getMessage(), fault.getMessage());
        }
    }

    /** Another program's errors, byte for byte. */
    public synchronized void writeError(byte[] bytes) {
        endProgress();
        err.write(bytes, 0, bytes.length);
    }

    public synchronized void note(String line) {
        endProgress();
        err.print(raw ? "\r\n" + Text.harmless(line) + "\r\n" : Text.harmless(line) + "\n");
    }

    /** While a guest has the terminal, a note must return the carriage itself, and progress would overwrite its line. */
    public synchronized void setRaw(boolean isRaw) {
        endProgress();
        raw = isRaw;
    }

    public void error(String message) {
        note("drover: " + message);
    }

    public void warn(String message) {
        error("warning: " + message);
    }

    /** Says how a wait is going: on one line that is redrawn, or now and then where that would fill a log. */
    public synchronized void progress(String line) {
        if (raw) {
            return;
        }
        if (redraws) {
            err.print(ERASE_LINE + Text.shortened(Text.harmless(line), PROGRESS_WIDTH));
            progressShown = true;
        } else if (System.nanoTime() - nextPlainProgress >= 0) {
            nextPlainProgress = System.nanoTime() + PLAIN_PROGRESS_NANOS;
            note(line);
        }
    }

    public synchronized void endProgress() {
        if (progressShown) {
            err.print(ERASE_LINE);
            progressShown = false;
        }
    }

    public boolean redraws() {
        return redraws;
    }

    public String paint(Colour colour, String text) {
        return colours ? "\033[" + colour.code + "m" + text + "\033[0m" : text;
    }
}
