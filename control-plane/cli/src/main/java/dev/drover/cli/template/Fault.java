package dev.drover.cli.template;

/** Why a template is refused. Its line is 0 if the fault is in no one place. */
final class Fault extends RuntimeException {
    private final int line;

    Fault(int line, String message) {
        super(message, null, false, false);
        this.line = line;
    }

    int line() {
        return line;
    }
}
