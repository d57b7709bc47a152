package dev.drover.protocol.api.lockspace;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A lockspace to format, or to adopt as it is on disk.
 *
 * @param host the one that formats or reads it; optional where there is only one
 * @param ioTimeoutSeconds the protocol's T: 10 by default, or what an adopted one has
 * @param watchdogSeconds the protocol's W, on which all its hosts must agree: 60 by default, as sanlock has it
 * @param sectorBytes 512 or 4096; by default 512, unless the device needs more
 * @param areaBytes 1 MiB for sectors of 512 bytes; else 1, 2, 4 or, by default, 8 MiB
 * @param softwareFence work may be taken over from a dead host that had no watchdog
 */
public record LockspaceSpec(
        String name,
        String path,
        @Nullable Long offsetBytes,
        @Nullable String host,
        boolean adopt,
        @Nullable Integer ioTimeoutSeconds,
        @Nullable Integer watchdogSeconds,
        @Nullable Integer sectorBytes,
        @Nullable Long areaBytes,
        boolean softwareFence) {
    public LockspaceSpec checked() {
        LeaseName.part("name", name);
        LeaseArea.check(path, offsetBytes);
        if (host != null) {
            Checks.label("host", host);
        }
        Checks.range("ioTimeoutSeconds", ioTimeoutSeconds, 1, 255);
        Checks.range("watchdogSeconds", watchdogSeconds, 10, 600);
        Checks.oneOf("sectorBytes", sectorBytes == null ? null : sectorBytes.toString(), "512", "4096");
        Checks.require(
                areaBytes == null
                        || areaBytes == 1 << 20
                        || (Objects.equals(sectorBytes, 4096)
                                && List.of(2L << 20, 4L << 20, 8L << 20).contains(areaBytes)),
                "areaBytes does not go with sectorBytes.",
                "Give 1 MiB; or 2, 4 or 8 MiB with sectors of 4096 bytes.");
        return this;
    }

    public LeaseArea area() {
        return new LeaseArea(path, requireNonNullElse(offsetBytes, 0L));
    }

    public int watchdog() {
        return requireNonNullElse(watchdogSeconds, 60);
    }
}
