package dev.drover.it.scale;

import java.io.PrintStream;
import java.util.Locale;

/** Prints the figures as Markdown, each as soon as it is known. */
final class Table {
    private final PrintStream out;

    Table(PrintStream out) {
        this.out = out;
    }

    void begin(String title) {
        out.printf("%n| %s (simulated agents) | Measured | Target | Verdict |%n|---|---|---|---|%n", title);
    }

    void row(String measure, String figure, String target, boolean met) {
        out.printf("| %s | %s | %s | %s |%n", measure, figure, target, met ? "met" : "missed");
    }

    void row(String measure, String figure) {
        out.printf("| %s | %s | | |%n", measure, figure);
    }

    void count(String measure, long found, long wanted) {
        row(measure, number(found), number(wanted), found == wanted);
    }

    /** A cost that is not above zero was lost in the noise, and proves nothing. */
    void growth(String measure, double before, double after, String unit, double most) {
        row(
                measure,
                number(before) + " to " + number(after) + " " + unit + ": " + number(after / before) + " times",
                "under " + most + " times",
                before > 0 && after > 0 && after / before < most);
    }

    static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String number(double value) {
        if (Double.isNaN(value)) {
            return "(not in time)";
        }
        double size = Math.abs(value);
        return String.format(Locale.ROOT, "%,." + (size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3) + "f", value);
    }
}
