package dev.drover.protocol.api.host;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

public enum HostState {
    UP,
    SUSPECT,
    DOWN,
    ASLEEP;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
