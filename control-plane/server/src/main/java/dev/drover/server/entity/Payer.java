package dev.drover.server.entity;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.jspecify.annotations.Nullable;

/** Who is charged for a job or a VM. It travels with the work to the scheduler, the host's ledger and the totals of usage. */
public record Payer(String user, @Nullable String account) {
    public Payer(String user) {
        this(user, null);
    }

    /** No user's name has a colon. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Payer of(String stored) {
        int colon = stored.indexOf(':');
        return colon < 0 ? new Payer(stored) : new Payer(stored.substring(0, colon), stored.substring(colon + 1));
    }

    @JsonValue
    String stored() {
        return account == null ? user : user + ":" + account;
    }
}
