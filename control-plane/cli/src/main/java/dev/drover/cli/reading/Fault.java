package dev.drover.cli.reading;

/** Why a file is refused. Its line is 0 if the fault is in no one place. */
public final class Fault extends RuntimeException {
    private final int line;

    public Fault(int line, String message) {
        super(message, null, false, false);
        this.line = line;
    }

    public int line() {
        return line;
    }
}
