package dev.drover.cli.reading;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a file asks for that will not be quite so. */
public final class Warnings {
    private static final int MOST = 100;

    private final Set<Warning> all = new LinkedHashSet<>();

    /** Something that a file says. */
    public interface Subject {
        /** 0 if it is on no one line. */
        int line();

        /** As the file's author knows it. */
        String label();
    }

    record Warning(int line, String text) {}

    /** {@code text} continues a sentence that begins with the subject's label. */
    public void add(Subject subject, String text) {
        if (all.size() < MOST) {
            all.add(new Warning(subject.line(), subject.label() + " " + text));
        } else {
            all.add(new Warning(0, "There are over " + MOST + " warnings. The rest are not shown."));
        }
    }

    public void ignored(Subject subject, String reason) {
        add(subject, "is ignored: " + reason + ".");
    }

    /** Without their lines. */
    public List<String> texts() {
        return all.stream().map(Warning::text).toList();
    }

    List<Warning> byLine() {
        return all.stream().sorted(Comparator.comparingInt(Warning::line)).toList();
    }
}
