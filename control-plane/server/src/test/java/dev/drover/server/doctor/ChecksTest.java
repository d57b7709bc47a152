package dev.drover.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.Checkup;
import dev.drover.protocol.Finding;
import dev.drover.protocol.api.storage.DatastoreView;
import dev.drover.server.Given;
import dev.drover.server.auth.Identity;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChecksTest {
    private static List<String> amiss(Checkup checkup, Instant now) {
        return ClusterChecks.of(checkup, now).stream()
                .filter(finding -> finding.remedy() != null)
                .map(finding -> finding.level() + " " + finding.check())
                .toList();
    }

    @Test
    void aSoundDatabaseHasNoFindingAndEachFaultHasItsOwn() {
        assertThat(amiss(new Checkup("15", Given.NOON, List.of(), 12, 100, 0, 3, 0), Given.NOON.plusSeconds(1)))
                .isEmpty();
        assertThat(amiss(
                        new Checkup("15", Given.NOON, List.of("fsync"), 12, 100, 0, 2, 1), Given.NOON.minusSeconds(60)))
                .containsExactly("fault database", "warning servers", "warning clock");
        assertThat(amiss(new Checkup("15", Given.NOON, List.of(), 90, 100, 0, 1, 0), Given.NOON))
                .containsExactly("warning database");
    }

    @Test
    void aCertificateIsWarnedOfAMonthAhead() {
        X509Certificate certificate = Identity.of(Identity.selfSigned("site")).firstToExpire();
        Instant expiry = certificate.getNotAfter().toInstant();
        assertThat(Stream.of(-31, -29, 1)
                        .map(days -> ClusterChecks.of(certificate, expiry.plus(Duration.ofDays(days)))
                                .level()))
                .containsExactly(Finding.Level.OK, Finding.Level.WARNING, Finding.Level.FAULT);
    }

    @Test
    void twoDirectoriesOfOneNameAreAFault() {
        assertThat(HostChecks.of(List.of(
                        new DatastoreView("nfs", "1", List.of("a"), null, null, 0, null),
                        new DatastoreView("nfs", "2", List.of("b"), null, null, 0, null),
                        new DatastoreView("ssd", "3", List.of("a", "b"), null, null, 0, null))))
                .extracting(Finding::found)
                .containsExactly("'nfs' is not one directory on a and b.");
    }
}
