package dev.drover.protocol.api.lockspace;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A host's standing in a lockspace. One that has failed keeps trying to join again. */
public enum MembershipState {
    LEFT,
    JOINING,
    JOINED,
    LEAVING,
    FAILED;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
