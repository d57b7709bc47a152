package dev.drover.cli.terminal;

/** A plot that is one line high. */
public final class Sparkline {
    private static final String BARS = "▁▂▃▄▅▆▇█";

    private Sparkline() {}

    /** Plots from 0 to {@code top}. Values that must share a column are drawn as their highest, so no peak is lost. */
    public static String of(double[] values, double top, int mostColumns) {
        int columns = Math.min(values.length, mostColumns);
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < columns; column++) {
            double highest = 0;
            for (int i = column * values.length / columns; i < (column + 1) * values.length / columns; i++) {
                highest = Math.max(highest, values[i]);
            }
            double height = top > 0 ? Math.min(1, highest / top) : 0;
            line.append(BARS.charAt((int) Math.round(height * (BARS.length() - 1))));
        }
        return line.toString();
    }
}
