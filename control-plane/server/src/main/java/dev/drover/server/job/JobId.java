package dev.drover.server.job;

import org.jspecify.annotations.Nullable;

/** A job's id taken apart: {@code 41}, or {@code 41.3} for a member of array 41. */
public record JobId(String number, @Nullable Integer index) {

    public static JobId parse(String id) {
        int dot = id.indexOf('.');
        return dot < 0 ? new JobId(id, null) : new JobId(id.substring(0, dot), Integer.valueOf(id.substring(dot + 1)));
    }

    @Override
    public String toString() {
        return index == null ? number : number + "." + index;
    }
}
