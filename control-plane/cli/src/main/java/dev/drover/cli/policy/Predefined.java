package dev.drover.cli.policy;

import dev.drover.protocol.api.host.Presets;
import dev.drover.protocol.api.host.Setting;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The names that an HTCondor configuration may use without defining them. */
final class Predefined {
    private static final String PLACE = "predefined";

    static final List<Definition> MACROS = List.of(
            define("DOLLAR", "$"),
            define("MINUTE", "60"),
            define("HOUR", "(60 * $(MINUTE))"),
            define("StateTimer", "(time() - EnteredCurrentState)"),
            define("ActivityTimer", "(time() - EnteredCurrentActivity)"),
            define("ActivationTimer", "ifThenElse(JobStart =!= undefined, time() - JobStart, 0)"),
            define("NonCondorLoadAvg", "(LoadAvg - CondorLoadAvg)"),
            define("BackgroundLoad", "0.3"),
            define("HighLoad", "0.5"),
            define("StartIdleTime", "15 * $(MINUTE)"),
            define("ContinueIdleTime", "5 * $(MINUTE)"),
            define("MaxSuspendTime", "10 * $(MINUTE)"),
            define("MaxVacateTime", "10 * $(MINUTE)"),
            define("KeyboardBusy", "(KeyboardIdle < $(MINUTE))"),
            define("KeyboardNotBusy", "($(KeyboardBusy) == false)"),
            define("ConsoleBusy", "(ConsoleIdle < $(MINUTE))"),
            define("CPUIdle", "($(NonCondorLoadAvg) <= $(BackgroundLoad))"),
            define("CPUBusy", "($(NonCondorLoadAvg) >= $(HighLoad))"),
            define("JustCPU", "($(CPUBusy) && $(KeyboardNotBusy))"),
            define("MachineBusy", "($(CPUBusy) || $(KeyboardBusy))"));

    private Predefined() {}

    /** The policy's own settings as the preset leaves them, bracketed so that a definition can extend one. */
    static List<Definition> settings(String preset) {
        Map<Setting, String> set = Presets.named(preset);
        return Arrays.stream(Setting.values())
                .map(setting -> {
                    String text = set.getOrDefault(setting, setting.unset().toString());
                    return define(setting.toString(), text.contains(" ") ? "(" + text + ")" : text);
                })
                .toList();
    }

    static boolean includes(Definition definition) {
        return definition.place().equals(PLACE);
    }

    private static Definition define(String name, String value) {
        return new Definition(name, value, PLACE);
    }
}
