package dev.drover.protocol.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import dev.drover.protocol.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fixture is what agents and servers send. Add lines to it; change a released one only with a new protocol. */
class MessagesTest {
    @ParameterizedTest
    @ValueSource(
            classes = {
                ToServer.class,
                ToAgent.class,
                Order.class,
                LockspaceOrder.class,
                SlotRequest.class,
                VmOperation.class
            })
    void eachMessageHasAFixtureAndCrossesWhole(Class<?> family) throws IOException {
        List<Class<?>> seen = new ArrayList<>();
        for (String json : fixturesOf(family)) {
            Object message = Json.read(json, family);
            assertThat(Json.MAPPER.readTree(Json.write(message))).isEqualTo(Json.MAPPER.readTree(json));
            seen.add(message.getClass());
        }
        assertThat(seen)
                .containsAll(Stream.of(family.getAnnotation(JsonSubTypes.class).value())
                        .<Class<?>>map(JsonSubTypes.Type::value)
                        .toList());
    }

    private static List<String> fixturesOf(Class<?> family) throws IOException {
        String prefix = family.getSimpleName() + " ";
        try (InputStream in = MessagesTest.class.getResourceAsStream("messages.txt")) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(prefix))
                    .map(line -> line.substring(prefix.length()))
                    .toList();
        }
    }
}
