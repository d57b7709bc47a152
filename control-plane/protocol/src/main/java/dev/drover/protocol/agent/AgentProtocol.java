package dev.drover.protocol.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.time.Duration;

/** The constants that both ends of an agent's link rely on. Each route but the join takes the host's own credential.
 * A WebSocket message holds one or more JSON messages, a line each. */
public final class AgentProtocol {
    public static final int VERSION = 2;
    public static final Duration HEARTBEAT = Duration.ofSeconds(1);
    public static final Duration SAMPLE = Duration.ofSeconds(2);
    public static final int LOG_CHUNK_BYTES = 96 * 1024;

    /** The longest message, in characters: room for the largest spec with every character escaped. */
    public static final int LONGEST_MESSAGE = 8 << 20;

    /** Names the agent's socket, to the CLI and in every job. */
    public static final String SOCKET_VARIABLE = "DROVER_SOCKET";

    /** Where a machine's users find its agent, unless {@code DROVER_SOCKET} names another place. */
    public static final String SOCKET = "/run/drover/agent.sock";

    private AgentProtocol() {}

    /** Where the agent learns whether its credential is good. */
    public static String hostPath(String host) {
        return "/v1/agents/" + host;
    }

    /** Where the agent, with an invitation's secret, has its credential accepted. */
    public static String joinPath(String host) {
        return hostPath(host) + "/join";
    }

    /** Where the agent gets a token for one of its host's Unix accounts. */
    public static String vouchPath(String host, String account) {
        return hostPath(host) + "/users/" + URLEncoder.encode(account, UTF_8).replace("+", "%20") + "/token";
    }

    /** Where the agent opens its WebSocket. */
    public static String linkPath(String host) {
        return hostPath(host) + "/link";
    }

    /** Where the agent puts the qcow2 file of a {@link VmOperation.SaveDisk}. It is safe to repeat. */
    public static String savedDiskPath(String host, String vm, long operation) {
        return hostPath(host) + "/vms/" + vm + "/saved-disks/" + operation;
    }

    /** Where the agent gets an attempt's {@code inputs} and puts its {@code outputs}, as tar archives. Both are safe to repeat. */
    public static String filesPath(String host, Attempt attempt, String which) {
        return hostPath(host) + "/jobs/" + attempt.workload().id() + "/attempts/" + attempt.number() + "/" + which;
    }

    /** Where the agent opens the WebSocket of a {@link ToAgent.OpenStream}. */
    public static String streamPath(String host, String ticket) {
        return hostPath(host) + "/streams/" + ticket;
    }

    /** Where the agent fetches an image's bytes. */
    public static String imagePath(String host, String sha256) {
        return hostPath(host) + "/images/" + sha256;
    }
}
