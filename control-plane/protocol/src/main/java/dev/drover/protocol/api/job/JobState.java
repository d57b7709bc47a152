package dev.drover.protocol.api.job;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

public enum JobState {
    QUEUED,
    HELD,
    STARTING,
    RUNNING,
    SUSPENDED,
    STOPPING,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    public boolean isFinal() {
        return this == SUCCEEDED || this == FAILED || this == CANCELLED;
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
