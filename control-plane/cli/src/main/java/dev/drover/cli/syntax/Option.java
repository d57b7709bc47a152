package dev.drover.cli.syntax;

import org.jspecify.annotations.Nullable;

/**
 * A flag that a command takes.
 *
 * @param letter its short form, such as {@code -f}
 * @param value what help calls its value; absent for a switch
 */
public record Option(
        String name, @Nullable String letter, @Nullable String value, String help, boolean repeats) {
    public static final Option OUTPUT = of("--output", "FORMAT", "table (the default), json, or for a list csv")
            .or("-o");
    static final Option HELP = flag("--help", "Show this help").or("-h");

    public static Option of(String name, String value, String help) {
        return new Option(name, null, value, help, false);
    }

    public static Option flag(String name, String help) {
        return new Option(name, null, null, help, false);
    }

    public Option or(String shortForm) {
        return new Option(name, shortForm, value, help, repeats);
    }

    public Option repeated() {
        return new Option(name, letter, value, help, true);
    }

    /** For the help of another system's command. Each is written {@code -a VALUE=What it does}. */
    public static Option[] described(String... help) {
        Option[] options = new Option[help.length];
        for (int i = 0; i < help.length; i++) {
            int equals = help[i].indexOf('=');
            options[i] = flag(help[i].substring(0, equals), help[i].substring(equals + 1));
        }
        return options;
    }
}
