package dev.drover.protocol.api.host;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.util.EnumMap;
import java.util.Map;

/** The policies that come with Drover. */
public final class Presets {
    public static final String DEDICATED = "dedicated";
    private static final String DESKTOP = "desktop";

    private Presets() {}

    /** What the preset sets, in a map that the caller may change. */
    public static Map<Setting, String> named(String name) {
        return switch (name) {
            case DEDICATED -> new EnumMap<>(Setting.class);
            case DESKTOP -> desktop();
            default ->
                throw Refusal.invalid(
                                "There is no preset '" + Checks.shortened(name) + "'.", "Use dedicated or desktop.")
                        .exception();
        };
    }

    private static Map<Setting, String> desktop() {
        Map<Setting, String> desktop = new EnumMap<>(Setting.class);
        desktop.put(Setting.START, "KeyboardIdle > 15 * 60 && OwnerLoad <= 0.3");
        desktop.put(Setting.SUSPEND, "KeyboardIdle < 60 || CpuBusyTime >= 2 * 60");
        desktop.put(Setting.CONTINUE, "KeyboardIdle > 5 * 60 && CpuIdleTime >= 5 * 60");
        desktop.put(Setting.PREEMPT, "Activity == \"Suspended\" && CurrentTime - EnteredCurrentActivity > 10 * 60");
        return desktop;
    }
}
