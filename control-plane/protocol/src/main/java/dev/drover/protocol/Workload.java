package dev.drover.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import java.util.regex.Pattern;

/** Names a job or a VM: the two things that a slot can run. In JSON, {@code job/41.3} or {@code vm/7}. */
public record Workload(Kind kind, String id) {
    private static final Pattern ID = Pattern.compile("[1-9]\\d{0,17}(\\.(0|[1-9]\\d{0,8}))?");

    public enum Kind {
        JOB,
        VM
    }

    /** An id is safe in a file name: it holds only digits and a dot. */
    public Workload {
        if (!isId(id)) {
            throw new IllegalArgumentException("not an id: " + id);
        }
    }

    public static boolean isId(String text) {
        return ID.matcher(text).matches();
    }

    public static Workload job(String id) {
        return new Workload(Kind.JOB, id);
    }

    public static Workload vm(String id) {
        return new Workload(Kind.VM, id);
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Workload parse(String text) {
        int slash = text.indexOf('/');
        return new Workload(
                Kind.valueOf(text.substring(0, Math.max(slash, 0)).toUpperCase(Locale.ROOT)),
                text.substring(slash + 1));
    }

    @JsonValue
    @Override
    public String toString() {
        return (kind == Kind.JOB ? "job/" : "vm/") + id;
    }
}
