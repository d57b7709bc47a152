package dev.drover.persistence;

/** Ends a server's start, with words for the operator. */
public final class CannotStartException extends RuntimeException {
    public CannotStartException(String cause, String remedy) {
        super(cause + " " + remedy);
    }
}
