package dev.drover.protocol.agent;

/**
 * Where a host waits for one migrating VM. It closes with that attempt.
 *
 * @param fingerprint the SHA-256 of the certificate that it shows
 * @param secret what the source must say to be let in
 */
public record MigrationEndpoint(String address, int port, String fingerprint, String secret) {
    @Override
    public String toString() {
        return address + ":" + port;
    }
}
