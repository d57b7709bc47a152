package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** How an agent that is started by hand gets into a cluster. */
public final class Joining {
    public static final String VARIABLE = "DROVER_JOIN_TOKEN";

    private Joining() {}

    /**
     * Readies the agent's site, and gives the flags with which to start it, now or again. The admin's site runs a server,
     * which must be up the first time.
     */
    public static List<String> flags(Site admin, Site agent, String urls, String name) {
        agent.environment.computeIfAbsent(VARIABLE, unused -> invite(admin, urls, name));
        return List.of("--server", urls, "--name", name, "--socket", "private");
    }

    /** Gives the token out of the command that is printed. */
    public static String invite(Site admin, String urls, String... arguments) {
        Map<String, String> before = Map.copyOf(admin.environment);
        admin.environment.putIfAbsent("DROVER_URL", urls);
        admin.environment.putIfAbsent(
                "DROVER_TOKEN",
                Site.read(admin.data.resolve("server/admin.token")).strip());
        admin.environment.putIfAbsent(
                "DROVER_CA_FILE", admin.data.resolve("server/ca.pem").toString());
        try {
            String command = admin.drover(Stream.concat(Stream.of("host", "invite"), Stream.of(arguments))
                            .toArray(String[]::new))
                    .ok();
            assertThat(command).matches(VARIABLE + "=\\S+ drover agent --data-dir /var/lib/drover\n");
            return command.substring(VARIABLE.length() + 1, command.indexOf(' '));
        } finally {
            admin.environment.keySet().retainAll(before.keySet());
        }
    }

    public static String credential(Site agent) {
        return Site.read(agent.data.resolve("agent/credential")).strip();
    }

    /** The private socket of the agent in this site. */
    public static String socket(Site agent) {
        return Site.read(agent.data.resolve("agent/socket")).strip();
    }

    /** Leaves a site's commands no way to find the cluster but the agent's socket. */
    public static void useSocket(Site user, Site agent) {
        user.environment.keySet().removeAll(Set.of("DROVER_CONFIG", "DROVER_URL", "DROVER_TOKEN", "DROVER_CA_FILE"));
        user.environment.put("DROVER_SOCKET", socket(agent));
    }
}
