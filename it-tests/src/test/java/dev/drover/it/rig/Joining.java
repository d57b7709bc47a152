package dev.drover.it.rig;

import java.util.List;

/** How an agent that is started by hand gets into a cluster. */
public final class Joining {
    private Joining() {}

    /** Readies the agent's site, and gives the flags with which to start it, now or again. The admin's site runs a server. */
    public static List<String> flags(Site admin, Site agent, String urls, String name) {
        return List.of(
                "--server",
                urls,
                "--token-file",
                admin.data.resolve("server/agent.token").toString(),
                "--name",
                name);
    }
}
