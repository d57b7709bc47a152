package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.reservation.ReservationSpec;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;

/** A reservation as it is kept. One of so many CPUs has them on the hosts that were chosen when it was made. */
public record Reservation(ReservationSpec spec, NavigableMap<String, Cpus> cpusByHost) {
    /** Empty for one of all hosts. */
    public Collection<String> hosts() {
        return requireNonNullElse(spec.hosts(), cpusByHost.keySet());
    }

    public boolean isFor(String user, List<AccountSpec> lineage) {
        return spec.forUsers().contains(user)
                || lineage.stream().anyMatch(account -> spec.forAccounts().contains(account.name()));
    }

    /** On one of its hosts. CPUs come with their part of the memory, or other work could take it all. */
    public Resources keeps(String host, Resources capacity) {
        Cpus some = cpusByHost.get(host);
        return some == null || some.millis() >= capacity.cpus().millis()
                ? capacity
                : new Resources(
                        some,
                        (long) ((double) capacity.memoryBytes()
                                * some.millis()
                                / capacity.cpus().millis()),
                        0);
    }
}
