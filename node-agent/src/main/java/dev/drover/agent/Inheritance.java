package dev.drover.agent;

import com.sun.jna.NativeLibrary;
import dev.drover.protocol.agent.JoinToken;
import java.io.IOException;
import java.util.List;

/** Keeps the secrets that the agent was started with from the programs that it starts, some of which run as users. */
final class Inheritance {
    private static final List<String> SECRETS = List.of(JoinToken.VARIABLE, "DROVER_TOKEN", "DROVER_DATABASE_URL");

    private Inheritance() {}

    /**
     * Takes them out of the process's own environment, which a child gets by default. The JVM keeps its copy, so {@link
     * System#getenv} still has them, and so does {@link ProcessBuilder#environment}: whoever calls that must clear it.
     */
    static void dropSecrets() throws IOException {
        for (String name : SECRETS) {
            if (System.getenv(name) != null) {
                unset(name);
            }
        }
    }

    private static void unset(String name) throws IOException {
        try {
            NativeLibrary.getInstance("c").getFunction("unsetenv").invokeInt(new Object[] {name});
        } catch (LinkageError e) {
            throw new IOException(
                    "Cannot keep " + name + " from the programs that the agent starts (" + e
                            + "). Unset it; --join-token-file can give a join token.",
                    e);
        }
    }
}
