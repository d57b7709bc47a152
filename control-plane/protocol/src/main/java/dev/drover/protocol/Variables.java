package dev.drover.protocol;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/** The variables that a server or an agent takes settings from. */
public final class Variables {
    private static final String PREFIX = "DROVER_";
    private static final String LOG_FORMAT = "DROVER_LOG_FORMAT";
    private static final List<String> SETTINGS =
            List.of("database_url", "join_token", "java_opts", "log_format", "postgres_bin");

    private Variables() {}

    /** Refuses a near miss of a setting, which would otherwise be passed over in silence. Any other name may be the site's own. */
    public static void check(Map<String, String> variables) {
        for (String variable : new TreeSet<>(variables.keySet())) {
            String name = variable.startsWith(PREFIX) ? variable.substring(PREFIX.length()) : null;
            if (name != null) {
                Suggestions.closest(name, SETTINGS)
                        .map(near -> near.toUpperCase(Locale.ROOT))
                        .filter(near -> !near.equals(name))
                        .ifPresent(meant -> {
                            throw Refusal.invalid(
                                            "The variable " + variable + " is no setting.",
                                            "Did you mean " + PREFIX + meant + "?")
                                    .exception();
                        });
            }
        }
        if (!variables.getOrDefault(LOG_FORMAT, "").matches("|text|json")) {
            throw Refusal.invalid(LOG_FORMAT + " is '" + variables.get(LOG_FORMAT) + "'.", "Give text or json.")
                    .exception();
        }
    }

    public static boolean logsAsJson(Map<String, String> variables) {
        return "json".equals(variables.get(LOG_FORMAT));
    }
}
