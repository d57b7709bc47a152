package dev.drover.protocol;

import com.fasterxml.jackson.annotation.JsonValue;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One thing that {@code drover doctor} looked at.
 *
 * @param subject {@code cluster}, or a host's name
 * @param check such as {@code database}, {@code certificate}, {@code clock}, {@code cgroups}, {@code libvirt} or {@code link}
 * @param remedy absent when all is well
 */
public record Finding(
        String subject,
        String check,
        Level level,
        String found,
        @Nullable String remedy) {
    private static final Duration LARGE_SKEW = Duration.ofSeconds(5);
    private static final Duration RENEWAL_NOTICE = Duration.ofDays(30);

    public enum Level {
        OK,
        WARNING,
        FAULT;

        @JsonValue
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Words the findings of one check on one subject. */
    public record Check(String subject, String name) {
        public Finding ok(String found) {
            return new Finding(subject, name, Level.OK, found, null);
        }

        public Finding warning(String found, String remedy) {
            return new Finding(subject, name, Level.WARNING, found, remedy);
        }

        public Finding fault(String found, String remedy) {
            return new Finding(subject, name, Level.FAULT, found, remedy);
        }
    }

    public static Finding ofClock(String subject, Duration ahead, String ofWhat) {
        Check clock = new Check(subject, "clock");
        String found = "Its clock is " + Durations.format(ahead.abs())
                + (ahead.isNegative() ? " behind " : " ahead of ") + ofWhat + ".";
        return ahead.abs().compareTo(LARGE_SKEW) < 0
                ? clock.ok(found)
                : clock.warning(found, "Run NTP on both. Work is safe, but the times that they stamp disagree.");
    }

    public static Finding ofCertificate(String subject, X509Certificate certificate, Instant now) {
        Check check = new Check(subject, "certificate");
        Instant expiry = certificate.getNotAfter().toInstant();
        String found = certificate.getSubjectX500Principal().getName()
                + (now.isAfter(expiry) ? " expired at " : " is good until ") + expiry + ".";
        String remedy = "Renew the file of --tls-certificate, and restart the servers one by one.";
        return now.isAfter(expiry)
                ? check.fault(found, remedy)
                : now.plus(RENEWAL_NOTICE).isAfter(expiry) ? check.warning(found, remedy) : check.ok(found);
    }

    public static Finding ofCgroups(String subject, String tracking, List<String> notEnforced) {
        Check check = new Check(subject, "cgroups");
        String found = "Jobs are followed by " + tracking + ".";
        return notEnforced.isEmpty()
                ? check.ok(found)
                : check.warning(
                        found + " Not enforced: " + String.join("; ", notEnforced) + ".",
                        "Run the agent as root, or in a systemd unit with Delegate=yes, and without --cgroups off.");
    }

    public static Finding ofLibvirt(String subject, @Nullable String accelerator, @Nullable String whyNoVms) {
        Check check = new Check(subject, "libvirt");
        return accelerator != null
                ? check.ok("It runs VMs with " + accelerator + ".")
                : check.warning("It runs no VMs.", String.valueOf(whyNoVms));
    }
}
