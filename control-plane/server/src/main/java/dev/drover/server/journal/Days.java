package dev.drover.server.journal;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.catalog.Spent;
import dev.drover.protocol.Resources;
import dev.drover.server.entity.Charge;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;

/** Deals a charge out to the UTC days that it spans. The CPU time that was used is spread evenly, as no more is known. */
public final class Days {
    private static final double GIB = 1 << 30;

    /** Only a host whose clock was set meanwhile could say more. */
    private static final Duration LONGEST = Duration.ofDays(3650);

    private Days() {}

    public static List<Spent> of(Charge charge) {
        Instant end = charge.to();
        Instant start = charge.from().isAfter(end) || charge.from().isBefore(end.minus(LONGEST)) ? end : charge.from();
        double whole = seconds(start, end);
        Resources given = charge.given();
        return LocalDate.ofInstant(start, ZoneOffset.UTC)
                .datesUntil(LocalDate.ofInstant(end, ZoneOffset.UTC).plusDays(1))
                .map(day -> {
                    Instant midnight = day.atStartOfDay(ZoneOffset.UTC).toInstant();
                    double part = seconds(
                            Collections.max(List.of(start, midnight)),
                            Collections.min(List.of(end, midnight.plus(Duration.ofDays(1)))));
                    return new Spent(
                            day,
                            charge.payer().user(),
                            requireNonNullElse(charge.payer().account(), ""),
                            charge.queue(),
                            part * given.cpus().millis() / 1000,
                            charge.usedCpuSeconds() * (whole == 0 ? 1 : part / whole),
                            part * given.memoryBytes() / GIB,
                            part * given.gpus());
                })
                .toList();
    }

    private static double seconds(Instant from, Instant to) {
        return Duration.between(from, to).toMillis() / 1000.0;
    }
}
