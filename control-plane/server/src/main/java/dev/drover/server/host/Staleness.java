package dev.drover.server.host;

import dev.drover.protocol.api.host.HostState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says why what was last heard from a host may no longer be true. Each answer is null if there is no cause to doubt it. */
public final class Staleness {
    /** The states in which all that a host last said is in doubt. One that is asleep has no work. */
    public static final List<HostState> STATES = List.of(HostState.SUSPECT, HostState.DOWN);

    private Staleness() {}

    public static @Nullable String of(Host host) {
        if (!STATES.contains(host.liveness().state())) {
            return null;
        }
        return host.liveness().state() == HostState.DOWN ? words(host.name() + " is down") : silent(host.name());
    }

    /** Of a VM on this host. */
    public static @Nullable String ofVm(Host host) {
        String fault = host.facts().hypervisorFault();
        String silent = of(host);
        return silent == null && fault != null ? words("on " + host.name() + ", " + fault) : silent;
    }

    public static String silent(String host) {
        return words("the agent of " + host + " is not answering");
    }

    public static String damaged(String host) {
        return words("the record of " + host + " is damaged");
    }

    private static String words(String cause) {
        return cause + ", so this may be out of date";
    }
}
