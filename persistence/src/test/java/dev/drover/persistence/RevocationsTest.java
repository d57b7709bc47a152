package dev.drover.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RevocationsTest {
    @ParameterizedTest
    @CsvSource({
        "delete-user, ann lee, ann lee",
        "shut-out, ann lee, ann lee",
        "set-role, ann lee as viewer, ann lee",
        "set-role, ann as viewer, ann",
        "limit-hosts, 'ann lee to [n1,n2]', ann lee",
        "revoke-token, 7 of ann lee, 7",
        "join-host, n1 by invitation 3, n1"
    })
    void aNoteIsAboutTheWholeName(String action, String subject, String name) {
        assertThat(Revocations.nameIn(action, subject)).isEqualTo(name);
    }

    @Test
    void aLimitNamesItsHostsOrNone() {
        assertThat(Revocations.hostsIn("ann lee to [n1,n2]")).containsExactly("n1", "n2");
        assertThat(Revocations.hostsIn("root to []")).isEmpty();
    }
}
