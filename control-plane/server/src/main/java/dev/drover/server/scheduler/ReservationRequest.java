package dev.drover.server.scheduler;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.reservation.ReservationSpec;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.Reservation;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** What operators ask of the reservations. */
public sealed interface ReservationRequest extends Command.For<SchedulingSettings> {
    /** The settings travel as one message. */
    int MOST_RESERVATIONS = 500;

    int MOST_HOSTS_LISTED = 50_000;

    /** A host, and how many of its CPUs no work has that may last until the reservation begins. */
    record Candidate(String host, Resources capacity, long clearMillis) {
        public static Candidate of(HostCapacity host, Instant start) {
            return new Candidate(
                    host.host(),
                    host.attributes().capacity(),
                    host.without(occupant -> occupant.endMillis() <= start.toEpochMilli())
                            .free()
                            .cpus()
                            .millis());
        }
    }

    /** The hosts are those from which one of so many CPUs may take them. */
    record Make(ReservationSpec spec, List<Candidate> hosts) implements ReservationRequest {
        @Override
        public Decision decideFor(SchedulingSettings settings, Instant now) {
            return Decision.checked(() -> make(settings.rules(), now));
        }

        private Decision make(SchedulingRules rules, Instant now) {
            Reservation known = rules.reservations().get(spec.name());
            if (known != null) {
                return known.spec().equals(spec)
                        ? Decision.NOTHING
                        : Decision.refuse(
                                Refusal.Code.ALREADY_EXISTS,
                                "The reservation " + spec.name() + " already exists.",
                                "Delete it first, or choose another name.");
            }
            Checks.require(
                    spec.startAsOf(now).isPresent(), "The reservation would be over already.", "Give a later start.");
            spec.forAccounts()
                    .forEach(account -> Checks.require(
                            rules.accounts().containsKey(account),
                            "There is no account '" + Checks.shortened(account) + "'.",
                            "See drover account list."));
            // Maintenance goes before all else, so it conflicts with nothing.
            List<Reservation> rivals = rules.reservations().values().stream()
                    .filter(other -> !spec.maintenance()
                            && !other.spec().maintenance()
                            && other.spec().overlaps(spec, now))
                    .toList();
            Reservation made =
                    new Reservation(spec, spec.cpus() == null ? new TreeMap<>() : choose(spec.cpus(), rivals));
            for (Reservation rival : spec.cpus() == null ? rivals : List.<Reservation>of()) {
                if (spec.allHosts()
                        || rival.spec().allHosts()
                        || !Collections.disjoint(Set.copyOf(made.hosts()), rival.hosts())) {
                    return Decision.refuse(
                            Refusal.Code.IN_USE,
                            "The reservation " + rival.spec().name() + " has some of those hosts at that time.",
                            "Choose other hosts or another time.");
                }
            }
            int listed = made.hosts().size()
                    + rules.reservations().values().stream()
                            .mapToInt(other -> other.hosts().size())
                            .sum();
            return rules.reservations().size() < MOST_RESERVATIONS && listed <= MOST_HOSTS_LISTED
                    ? Decision.record(new SchedulingSettings.ReservationMade(made, now))
                    : Decision.refuse(
                            Refusal.Code.OVER_LIMIT,
                            "There may be " + MOST_RESERVATIONS + " reservations, with " + MOST_HOSTS_LISTED
                                    + " hosts listed in all.",
                            "Delete some first.");
        }

        /** First the CPUs that will be clear in time, and hosts without GPUs before those with. */
        private NavigableMap<String, Cpus> choose(Cpus wanted, List<Reservation> rivals) {
            Map<String, Long> kept = new HashMap<>();
            for (Reservation rival : rivals) {
                Set<String> theirs = Set.copyOf(rival.hosts());
                hosts.stream()
                        .filter(host -> rival.spec().allHosts() || theirs.contains(host.host()))
                        .forEach(host -> kept.merge(
                                host.host(),
                                rival.keeps(host.host(), host.capacity()).cpus().millis(),
                                Long::sum));
            }
            List<Candidate> inTurn = hosts.stream()
                    .sorted(Comparator.comparing(
                                    (Candidate host) -> host.capacity().gpus() > 0)
                            .thenComparingLong(host -> kept.getOrDefault(host.host(), 0L) - host.clearMillis())
                            .thenComparing(Candidate::host))
                    .toList();
            NavigableMap<String, Cpus> chosen = new TreeMap<>();
            long left = wanted.millis();
            for (boolean onlyClear : List.of(true, false)) {
                for (Candidate host : inTurn) {
                    long taken = Math.min(
                            left,
                            (onlyClear
                                            ? host.clearMillis() / 1000 * 1000
                                            : host.capacity().cpus().millis())
                                    - kept.getOrDefault(host.host(), 0L));
                    if (taken > 0) {
                        kept.merge(host.host(), taken, Long::sum);
                        chosen.merge(
                                host.host(), new Cpus(taken), (some, more) -> new Cpus(some.millis() + more.millis()));
                        left -= taken;
                    }
                }
            }
            if (left > 0) {
                throw new Refusal(
                                Refusal.Code.OVER_LIMIT,
                                "The hosts in service have only " + new Cpus(wanted.millis() - left)
                                        + " CPUs that are not reserved at that time.",
                                "Ask for fewer, or for another time.")
                        .exception();
            }
            return chosen;
        }
    }

    record Remove(String name) implements ReservationRequest {
        @Override
        public Decision decideFor(SchedulingSettings settings, Instant now) {
            return settings.rules().reservations().containsKey(name)
                    ? Decision.record(new SchedulingSettings.ReservationRemoved(name, now))
                    : Decision.refuse(
                            Refusal.Code.NOT_FOUND,
                            "There is no reservation '" + Checks.shortened(name) + "'.",
                            "See drover reservation list.");
        }
    }
}
