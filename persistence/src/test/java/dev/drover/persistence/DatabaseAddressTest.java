package dev.drover.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseAddressTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "postgresql://ann:p%40s+s@db:5433/drover?sslmode=require",
                " postgres://ann:p%40s+s@db:5433/drover?sslmode=require\r\n",
                "jdbc:postgresql://db:5433/drover?user=ann&sslmode=require&password=p%40s+s"
            })
    void readsEachFormAndShowsNoPassword(String url) {
        DatabaseAddress address = DatabaseAddress.parse(url);
        assertThat(address)
                .isEqualTo(new DatabaseAddress(
                        "jdbc:postgresql://db:5433/drover?sslmode=require&requireAuth=scram-sha-256&targetServerType=primary",
                        "ann",
                        "p@s+s"));
        assertThat(address).hasToString("postgresql://db:5433/drover");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://ann:secret@db/x",
                "postgresql://ann:a/secret@db/x",
                "postgresql://ann:12/secret?b@db/x",
                "postgresql://ann:a@secret@db/x"
            })
    void aRefusalDoesNotRepeatTheSecret(String url) {
        assertThatThrownBy(() -> DatabaseAddress.parse(url))
                .hasMessageContaining("postgresql://USER")
                .hasMessageNotContaining("secret");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sslmode=verify-full", "requireAuth=md5"})
    void anotherProofOfTheDatabaseTakesThePlaceOfScram(String option) {
        assertThat(DatabaseAddress.parse("postgresql://db/drover?" + option).jdbcUrl())
                .endsWith("/drover?" + option + "&targetServerType=primary");
    }
}
