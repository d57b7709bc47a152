package dev.drover.agent.sanlock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.api.lockspace.LeaseArea;
import java.time.Duration;
import java.util.UUID;

/**
 * This host's place in a lockspace.
 *
 * @param hostName unique among the lockspace's hosts, and the same after a reboot
 * @param ioTimeoutSeconds the protocol's T
 * @param watchdogSeconds the protocol's W
 */
public record HostPlace(
        String lockspace, LeaseArea area, int hostId, String hostName, int ioTimeoutSeconds, int watchdogSeconds) {
    private static final int LONGEST_NAME = 47;

    public HostPlace {
        if (hostName.isEmpty() || ioTimeoutSeconds < 1 || ioTimeoutSeconds > 255 || watchdogSeconds < 1) {
            throw new IllegalArgumentException(
                    "Joining a lockspace needs a host name, an I/O timeout of 1 to 255 s, and a watchdog period.");
        }
    }

    /** The host's name, or where a slot cannot hold that, its start and a hash of the whole. */
    public String nameOnDisk() {
        String plain = hostName.replaceAll("[^ -~]", "_");
        if (plain.equals(hostName) && plain.length() <= LONGEST_NAME) {
            return plain;
        }
        String hash = "~"
                + UUID.nameUUIDFromBytes(hostName.getBytes(UTF_8)).toString().substring(24);
        return plain.substring(0, Math.min(plain.length(), LONGEST_NAME - hash.length())) + hash;
    }

    public Duration ioTimeout() {
        return Duration.ofSeconds(ioTimeoutSeconds);
    }

    /** 8T: so long after the last good renewal, the generation is over. */
    public Duration expiry() {
        return ioTimeout().multipliedBy(8);
    }

    /** How long that slot must stay unchanged before its host is dead: 8Ts + W. */
    Duration deathOf(Leader slot) {
        return failureOf(slot).plusSeconds(watchdogSeconds);
    }

    Duration failureOf(Leader slot) {
        return Duration.ofSeconds(8L * slot.ioTimeoutOr(ioTimeoutSeconds));
    }
}
