package dev.drover.server.api.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Refusal;
import java.sql.SQLException;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jdbi.v3.core.ConnectionException;
import org.junit.jupiter.api.Test;

class ResponsesTest {
    private static Refusal.Code codeFor(String sqlState) {
        return Responses.refusalFor(
                        new CompletionException(new ConnectionException(new SQLException("for a test", sqlState))))
                .code();
    }

    @Test
    void aDatabaseThatHasGoneOrHasEndedAStalledTransactionIsWorthAnotherTry() {
        assertThat(Stream.of("08006", "57P01", "25P03").map(ResponsesTest::codeFor))
                .containsOnly(Refusal.Code.UNAVAILABLE);
        assertThat(codeFor("42601")).isEqualTo(Refusal.Code.INTERNAL);
    }
}
