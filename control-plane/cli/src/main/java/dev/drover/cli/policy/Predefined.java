package dev.drover.cli.policy;

import java.util.List;

/** The names that an HTCondor configuration may use without defining them. */
final class Predefined {
    private static final String PLACE = "predefined";

    /** The policy's own settings, with the values that the {@code dedicated} preset gives them. */
    static final List<Definition> SETTINGS = List.of(
            define("START", "true"),
            define("IS_OWNER", "(START =?= false)"),
            define("WANT_SUSPEND", "true"),
            define("SUSPEND", "false"),
            define("CONTINUE", "!(SUSPEND ?: false)"),
            define("PREEMPT", "false"),
            define("WANT_VACATE", "true"),
            define("KILL", "false"),
            define("MaxJobRetirementTime", "0"),
            define("MachineMaxVacateTime", "600"));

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

    static boolean includes(Definition definition) {
        return definition.place().equals(PLACE);
    }

    private static Definition define(String name, String value) {
        return new Definition(name, value, PLACE);
    }
}
