package dev.drover.cli.reading;

import dev.drover.protocol.api.Checks;
import java.util.Collection;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What other systems say of hosts, as ClassAd expressions. */
public final class HostTests {
    private HostTests() {}

    /** The host has this bare label. */
    public static String label(Directive from, String name) {
        return "TARGET." + (checked(from, name).matches("[A-Za-z]\\w*") ? name : "'" + name + "'") + " =?= true";
    }

    public static String among(Directive from, Collection<String> hosts) {
        return "stringListIMember(TARGET.Machine, \""
                + hosts.stream().map(host -> checked(from, host)).collect(Collectors.joining(",")) + "\")";
    }

    public static @Nullable String all(Collection<String> tests) {
        return tests.isEmpty() ? null : String.join(" && ", tests);
    }

    public static String checked(Directive from, String name) {
        if (!name.matches("[A-Za-z0-9][\\w.-]{0,127}")) {
            throw from.invalid("'" + Checks.shortened(name)
                    + "' is no name of a host or a label. Use letters, digits, dots, dashes and underscores.");
        }
        return name;
    }
}
