package dev.drover.protocol.api.vm;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

public enum VmState {
    PENDING,
    HELD,
    PREPARING,
    STARTING,
    RUNNING,
    SUSPENDED,
    MIGRATING,
    STOPPING,
    STOPPED,
    FAILED,
    DELETED;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
