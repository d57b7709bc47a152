package dev.drover.server.api.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.Caller;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FairLimiterTest {
    private final FairLimiter stock = new FairLimiter(64);

    private long takeAll(String user) {
        return Stream.generate(() -> stock.take(user(user), 1))
                .takeWhile(taken -> taken)
                .count();
    }

    private static Caller user(String name) {
        return new Caller(Caller.Kind.USER, name, Role.USER);
    }

    @Test
    void eachGreedyCallerGetsHalfOfWhatIsLeft() {
        assertThat(Stream.of("a", "b", "c").map(this::takeAll)).containsExactly(32L, 16L, 8L);
        stock.giveBack(user("a"), 32);
        assertThat(takeAll("a")).isEqualTo(20);
    }
}
