package dev.drover.protocol;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Names a job or a VM: the two things that a slot can run. In JSON, {@code job/41.3} or {@code vm/7}. */
public record Workload(Kind kind, String id) {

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
        int dot = text.indexOf('.');
        int end = dot < 0 ? text.length() : dot;
        return isNumber(text, 0, end, 18)
                && text.charAt(0) != '0'
                && (dot < 0 || isNumber(text, dot + 1, text.length(), 9));
    }

    /** With no leading zero. */
    private static boolean isNumber(String text, int from, int to, int mostDigits) {
        for (int at = from; at < to; at++) {
            if (text.charAt(at) < '0' || text.charAt(at) > '9') {
                return false;
            }
        }
        return to > from && to - from <= mostDigits && (to - from == 1 || text.charAt(from) != '0');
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
