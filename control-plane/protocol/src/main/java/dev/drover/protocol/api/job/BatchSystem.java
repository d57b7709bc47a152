package dev.drover.protocol.api.job;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The systems whose job files Drover reads. */
public enum BatchSystem {
    TORQUE,
    SLURM,
    HTCONDOR;

    /** What ends a Torque id. It is no one server's name, since any of them may answer. */
    public static final String TORQUE_SERVER = "drover";

    /** {@code 41.drover} for 41, and {@code 41[3].drover} for 41.3. */
    public static String torqueId(String id) {
        return (id.contains(".") ? id.replace('.', '[') + "]" : id) + "." + TORQUE_SERVER;
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
