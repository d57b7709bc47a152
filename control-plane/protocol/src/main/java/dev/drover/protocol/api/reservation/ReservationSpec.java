package dev.drover.protocol.api.reservation;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hosts or CPUs that are kept for a time. Other work starts there only if it will have ended by then. Give one of
 * {@code hosts}, {@code allHosts} and {@code cpus}.
 *
 * @param maintenance VMs are moved off beforehand, and only work that names the reservation runs in it
 * @param accounts whose work may use it, with that of the accounts below them
 * @param repeat {@code daily} or {@code weekly}
 * @param timeZone in which a repeat keeps its time of day, such as {@code Europe/Oslo}. The default is UTC
 */
public record ReservationSpec(
        String name,
        Instant start,
        Long durationSeconds,
        @Nullable List<String> hosts,
        boolean allHosts,
        @Nullable Cpus cpus,
        boolean maintenance,
        @Nullable List<String> accounts,
        @Nullable List<String> users,
        @Nullable String repeat,
        @Nullable String timeZone) {
    private static final long DAY = 86_400;

    public ReservationSpec checked() {
        Checks.require(
                name != null && start != null && durationSeconds != null,
                "name, start or durationSeconds is missing.",
                "Give all three.");
        Checks.label("name", name);
        Checks.range("start's year", start.getEpochSecond() / 31_556_952 + 1970, 1970, 2200);
        Checks.oneOf("repeat", repeat, "daily", "weekly");
        Checks.range("durationSeconds", durationSeconds, 1, (repeat == null ? 3650 : daysApart()) * DAY);
        Checks.require(
                Stream.of(hosts != null && !hosts.isEmpty(), allHosts, cpus != null)
                                .filter(given -> given)
                                .count()
                        == 1,
                "A reservation needs one of hosts, allHosts and cpus, and only one.",
                "Give --hosts, --all-hosts or --cpus.");
        Checks.texts("hosts", hosts);
        Checks.cpus(cpus);
        Checks.require(
                !maintenance || cpus == null,
                "Maintenance is of whole hosts.",
                "Give hosts or allHosts, and not cpus.");
        Checks.texts("accounts", accounts);
        Checks.texts("users", users);
        Checks.range(
                "The number of users and accounts",
                forUsers().size() + forAccounts().size(),
                0,
                1000);
        forUsers().forEach(UserList::checkUser);
        Checks.require(
                maintenance || !forUsers().isEmpty() || !forAccounts().isEmpty(),
                "The reservation is for nobody.",
                "Give accounts or users, or make it maintenance.");
        Checks.require(
                timeZone == null || ZoneId.getAvailableZoneIds().contains(timeZone),
                "timeZone is not known.",
                "Give one such as Europe/Oslo.");
        return this;
    }

    public List<String> forUsers() {
        return requireNonNullElse(users, List.of());
    }

    public List<String> forAccounts() {
        return requireNonNullElse(accounts, List.of());
    }

    private long daysApart() {
        return "daily".equals(repeat) ? 1 : 7;
    }

    /** The start of the time that is in force, or else of the next. Empty once it is over for good. */
    public Optional<Instant> startAsOf(Instant now) {
        if (repeat == null) {
            return Optional.of(start).filter(only -> endOf(only).isAfter(now));
        }
        ZonedDateTime first = start.atZone(ZoneId.of(requireNonNullElse(timeZone, "UTC")));
        // One earlier, since a day can be an hour long or short.
        long passed = Math.max(0, Duration.between(endOf(start), now).toDays() / daysApart() - 1);
        return LongStream.iterate(passed, turn -> turn + 1)
                .mapToObj(turn -> first.plusDays(turn * daysApart()).toInstant())
                .filter(next -> endOf(next).isAfter(now))
                .findFirst();
    }

    public Instant endOf(Instant begun) {
        return begun.plusSeconds(durationSeconds);
    }

    /** Whether the two are ever in force at once, from now on. */
    public boolean overlaps(ReservationSpec other, Instant now) {
        Instant from = Collections.max(List.of(now, start, other.start));
        // Two that repeat meet within a week, or never.
        for (int turn = 0; turn < 20; turn++) {
            Instant own = startAsOf(from).orElse(null);
            Instant theirs = other.startAsOf(from).orElse(null);
            if (own == null || theirs == null) {
                return false;
            } else if (own.isBefore(other.endOf(theirs)) && theirs.isBefore(endOf(own))) {
                return true;
            }
            from = own.isAfter(theirs) ? own : theirs;
        }
        return false;
    }
}
