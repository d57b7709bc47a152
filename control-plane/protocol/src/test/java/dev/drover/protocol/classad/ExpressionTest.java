package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Ads.NOW;
import static dev.drover.protocol.classad.Ads.ad;
import static dev.drover.protocol.classad.Ads.evaluate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Json;
import dev.drover.protocol.RefusedException;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionTest {
    record Policy(Expression start) {}

    @ParameterizedTest
    @CsvSource(delimiter = '→', quoteCharacter = '`', textBlock = """
            ``            → column 1: expected a value but found the end.
            (1 + 2        → column 7: expected an operator or ')' but found the end.
            1 +* 2        → column 4: expected a value but found '*'.
            OpSys = "x"   → column 7: expected an operator or the end but found '='. To compare, write ==.
            a == “x”      → column 6: expected a value but found the character U+201C. Put strings in straight
            "😀" + "x     → column 7: expected a closing " for this quote.
            Memory > 4GB  → column 11: expected the number to end but found 'G'.
            010           → column 1: expected an integer with no leading zero.
            1 + 1e999     → column 5: expected a number that fits 64 bits.
            9223372036854775808 → column 1: expected a number that fits 64 bits.
            a ? 1         → column 6: expected ':' but found the end.
            {1, }         → column 5: expected a value but found '}'.
            [a = 1 b = 2] → column 8: expected ';' or ']' but found 'b'.
            TARGET.       → column 8: expected an attribute's name but found the end.
            1 /* 2        → column 3: expected */ to close this comment.
            """)
    void aSyntaxErrorNamesItsColumn(String text, String message) {
        assertThatThrownBy(() -> Expression.parse(text))
                .isInstanceOf(RefusedException.class)
                .hasMessageStartingWith("Syntax error at " + message);
    }

    @Test
    void aSyntaxErrorNamesItsLineIfThereAreSeveral() {
        SyntaxError error = Expression.syntaxError("a &&\r\n  b c\r\n").orElseThrow();

        assertThat(List.of(error.line(), error.column())).containsExactly(2, 5);
        assertThat(error.refusal().cause()).contains("line 2, column 5");
        assertThat(Expression.syntaxError("\uFEFFa &&\r\n  b\r\n")).isEmpty();
    }

    @Test
    void isItsText() throws IOException {
        Policy policy = new Policy(Expression.parse(" a  +  \"b\""));

        assertThat(Json.write(policy)).isEqualTo("{\"start\":\" a  +  \\\"b\\\"\"}");
        assertThat(Json.MAPPER.readValue(Json.write(policy), Policy.class))
                .isEqualTo(policy)
                .hasSameHashCodeAs(policy);
        assertThatThrownBy(() -> Json.MAPPER.readValue("{\"start\": \"1 +\"}", Policy.class))
                .hasCauseInstanceOf(RefusedException.class);
    }

    @Test
    void explainsOnlyWhatItRead() {
        Ad slot = ad("Busy=LoadAvg > 0.5", "LoadAvg=0.1", "Cpus=4", "Unread=1");
        Ad job = ad("Fits=Cpus <= TARGET.Cpus", "Cpus=2");

        Explanation why = Expression.parse("!busy && MY.BUSY == 0 && Fits && [x = TARGET.Gpus; y = x].y ?: 1 || Unread")
                .explain(slot, job, NOW);

        assertThat(why.value()).isEqualTo(Value.TRUE);
        assertThat(why.read())
                .hasToString(
                        "{busy=false, LoadAvg=0.1, TARGET.Fits=true, TARGET.Cpus=2, Cpus=4, TARGET.Gpus=undefined}");
    }

    @Test
    void aCycleFailsTheWholeEvaluation() {
        Explanation why = Expression.parse("isError(a)").explain(ad("a=TARGET.b"), ad("b=a"), NOW);

        assertThat(why.value()).isEqualTo(Value.ERROR);
        assertThat(why.read()).hasToString("{a=error, TARGET.b=error}");
    }

    @Test
    void listsTheNamesThatItMentions() {
        assertThat(Expression.parse("false && size(MY.B) + TARGET.a + b.field + ifThenElse(C, 1, 2)")
                        .attributeNames())
                .containsExactly("a", "b", "c");
    }

    @Test
    void findsCallsThatCanOnlyFail() {
        assertThat(Expression.parse("false && {sise(1), SUBSTR(1), ifThenElse(1), time(1), regexp(\"(\", a)}")
                        .faults())
                .containsExactly(
                        "There is no function named sise.",
                        "substr takes 2 or 3 arguments, not 1.",
                        "ifThenElse takes 3 arguments, not 1.",
                        "time takes 0 arguments, not 1.",
                        "regexp cannot use the pattern \"(\": missing closing ).");
        assertThat(Expression.parse("regexps(\"a\", b, \"x\") + regexp(a, \"(\", c) + strcat()")
                        .faults())
                .isEmpty();
    }

    @Test
    void anAdTakesPlainValuesAndOutlivesItsBuilder() {
        Ad.Builder builder = Ad.builder().put("a", 1).put("b", 0.5).put("c", true);
        Ad ad = builder.put("d", "a + 1").put("A", 2).put("e", Double.NaN).build();
        builder.put("a", 3);

        assertThat(evaluate("{a, B, c, d, e}", ad)).hasToString("{2, 0.5, true, \"a + 1\", error}");
    }

    @Test
    void onlyTrueAndNumbersOtherThanZeroHold() {
        Value.Items all = (Value.Items) evaluate("{true, -1, 0.1, false, 0, 0.0, \"true\", {1}, [], undefined, error}");

        assertThat(all.items().stream().filter(Value::isTrue).toList()).hasToString("[true, -1, 0.1]");
    }
}
