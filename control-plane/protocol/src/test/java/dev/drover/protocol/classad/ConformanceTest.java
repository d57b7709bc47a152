package dev.drover.protocol.classad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.Json;
import dev.drover.protocol.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The expectations in classad.jsonl were produced by HTCondor 23.9.6's evaluator. */
class ConformanceTest {
    static List<JsonNode> cases() throws IOException {
        try (InputStream in = ConformanceTest.class.getResourceAsStream("classad.jsonl")) {
            return Json.MAPPER
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(in)
                    .readAll();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void agreesWithHtcondor(JsonNode example) {
        String text = example.get("expr").asText();
        JsonNode expected = example.get("expect");
        if (expected.get("type").asText().equals("syntax_error")) {
            assertThatThrownBy(() -> Expression.parse(text)).isInstanceOf(RefusedException.class);
        } else {
            check(Expression.parse(text).evaluate(ad(example.get("my")), ad(example.get("target")), Ads.NOW), expected);
        }
    }

    private static void check(Value actual, JsonNode expected) {
        assertThat(actual.typeName()).isEqualTo(expected.get("type").asText());
        JsonNode value = expected.path("value");
        if (actual instanceof Value.Items list) {
            assertThat(list.items()).hasSize(value.size());
            for (int i = 0; i < value.size(); i++) {
                check(list.items().get(i), value.get(i));
            }
        } else if (!value.isMissingNode()) {
            assertThat(actual instanceof Value.Text text ? text.value() : actual.toString())
                    .isEqualTo(value.asText());
        }
    }

    private static Ad ad(JsonNode attributes) {
        Ad.Builder ad = Ad.builder();
        attributes
                .properties()
                .forEach(
                        it -> ad.put(it.getKey(), Expression.parse(it.getValue().asText())));
        return ad.build();
    }
}
