package dev.drover.server.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The fixture is what a server of an earlier version sends. Add lines to it; never change or remove a released one. */
class MessageSerializerTest {
    private static ActorSystem<Void> system;
    private static MessageSerializer serializer;

    @BeforeAll
    static void start() {
        system = ActorSystem.create(Behaviors.empty(), "test");
        serializer = new MessageSerializer((ExtendedActorSystem) system.classicSystem());
    }

    @AfterAll
    static void stop() {
        system.terminate();
    }

    static List<String> fixtures() throws IOException {
        try (InputStream in = MessageSerializerTest.class.getResourceAsStream("messages.txt")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    /** States have theirs among the stored forms. */
    @Test
    void everyMessageHasAFixture() throws IOException {
        assertThat(fixtures().stream().map(line -> line.split(" ", 2)[0]))
                .containsAll(MessageNames.ALL.keySet().stream()
                        .filter(name -> !name.endsWith(".state"))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void crossesWhole(String line) throws IOException {
        String[] parts = line.split(" ", 2);
        Object message = serializer.fromBinary(parts[1].getBytes(UTF_8), parts[0]);

        assertThat(serializer.manifest(message)).isEqualTo(parts[0]);
        assertThat(Json.MAPPER.readTree(serializer.toBinary(message))).isEqualTo(Json.MAPPER.readTree(parts[1]));
        assertThat(parts[1]).doesNotContain("dev.drover");
    }
}
