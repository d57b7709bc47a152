package dev.drover.protocol;

/** Carries a {@link Refusal} to whoever answers the user. It is no fault, so it has no stack trace. */
public final class RefusedException extends RuntimeException {
    private final Refusal refusal;

    RefusedException(Refusal refusal) {
        super(refusal.detail(), null, false, false);
        this.refusal = refusal;
    }

    public Refusal refusal() {
        return refusal;
    }
}
