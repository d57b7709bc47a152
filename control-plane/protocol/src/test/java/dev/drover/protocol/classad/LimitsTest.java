package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Ads.evaluate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The deadline only keeps a lost bound from hanging the build. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitsTest {
    private static final List<String> NESTINGS = List.of(
            "(@)", "-@", "{@}[0]", "[a = @].a", "int(@)", "ifThenElse(1, @, 0)", "1 ? @ : 0", "{1, 1}[@]", "x ?: -@");

    @Test
    void lengthIsBounded() {
        assertThat(evaluate("1" + " ".repeat(Limits.LENGTH - 1))).isEqualTo(Value.of(1));
        assertThatThrownBy(() -> Expression.parse("1" + " ".repeat(Limits.LENGTH)))
                .hasMessageContaining("at most 65536 characters");
    }

    @Test
    void nestingIsBoundedWithinASmallStack() throws Exception {
        for (String nesting : NESTINGS) {
            assertThat(onSmallStack(() -> evaluate(nest(nesting, 30, "1")))).isEqualTo(Value.of(1));
            assertThat(onSmallStack(() -> Expression.syntaxError(nest(nesting, 2_000, "1"))))
                    .hasValueSatisfying(
                            error -> assertThat(error.refusal().cause()).contains("100 levels"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0||", "1&&", "0+", "1*", "x?:", "0?0:"})
    void aRunOfOperatorsMayFillTheWholeLength(String link) throws Exception {
        assertThat(onSmallStack(() -> evaluate(link.repeat(16_000) + "1")).isTrue())
                .isTrue();
    }

    @Test
    void theDeepestWorkFitsASmallStackAtEveryDepth() throws Exception {
        List<String> leaves = new ArrayList<>();
        for (String pattern : List.of("(a?){0,40}", "a{0,100}", "()".repeat(83), "^".repeat(250), "(|)*".repeat(50))) {
            assertThat(evaluate("regexp(\"" + pattern + "\", \"b\")")).isEqualTo(Value.TRUE);
            leaves.add("regexps(\"" + pattern + "\", \"b\", \"\\\\0\")");
        }
        NESTINGS.forEach(nesting -> leaves.add("eval(" + Value.of(nest(nesting, 99, "1")) + ")"));
        leaves.add("string(" + nest("[a = @]", Limits.VALUE_NESTING, "1.5") + ")");
        for (String link : List.of("@", "eval(\"@\")", "[x = @].x", "strcat(@)")) {
            for (String leaf : leaves) {
                for (int length = 0; length <= Limits.DEPTH; length += 3) {
                    Ad ad = chain(length, leaf, link);
                    String top = "a" + length;
                    assertThat(onSmallStack(() -> evaluate(top, ad))).isNotEqualTo(Value.UNDEFINED);
                }
            }
        }
    }

    @Test
    void depthIsBoundedThroughAttributesAndEval() throws Exception {
        assertThat(onSmallStack(() -> evaluate("a150", chain(150, "1", "@")))).isEqualTo(Value.of(1));
        assertThat(onSmallStack(() -> evaluate("a5000", chain(5_000, "1", "@"))))
                .isEqualTo(Value.ERROR);
        assertThat(onSmallStack(() -> evaluate("[s = \"eval(s)\"; r = isError(eval(s))].r")))
                .isEqualTo(Value.ERROR);
    }

    @Test
    void anAttributeIsEvaluatedOnceHoweverOftenItIsRead() {
        assertThat(evaluate("a60", chain(60, "1", "@ + @"))).isEqualTo(Value.of(1L << 60));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "strcat(@, @)",
                "{@, @}",
                "[x = @; y = @]",
                "string({@})",
                "join(@, 1, 2, 3)",
                "regexps(\".\", @, \"ab\", \"g\")"
            })
    void valuesCannotGrowWithoutEnd(String doubling) {
        assertThat(evaluate("a3", chain(3, "\"x\"", doubling))).isNotEqualTo(Value.ERROR);
        assertThat(evaluate("isError(a30)", chain(30, "\"x\"", doubling))).isEqualTo(Value.ERROR);
    }

    @Test
    void workIsBounded() {
        Ad doubling = chain(40, "\"1\"", "\"eval(@) + eval(@)\"");
        Ad text = Ad.builder().put("s", "a".repeat(60_000)).build();

        assertThat(evaluate("eval(a5)", doubling)).isEqualTo(Value.of(32));
        assertThat(evaluate("eval(a40)", doubling)).isEqualTo(Value.ERROR);
        assertThat(evaluate("s == s && ".repeat(100) + "true", text)).isEqualTo(Value.ERROR);
        assertThat(evaluate("regexp(\"a{100}b\", s)", text)).isEqualTo(Value.ERROR);
        assertThat(evaluate("regexp(\"^(a+)+b\", s)", text)).isEqualTo(Value.FALSE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "((a{99}){99}){99}",
                "a{101}",
                "a{99}(?i){99}(?i){99}",
                "a{99}\\Q\\E{99}\\Q\\E{99}",
                "(a{99}[)]){99}",
                "(a{99}[])]\\)\\Q)\\E){99}",
                "([+-[:a]a{99}){99}:]",
                "((((((((((((((((((((((a))))))))))))))))))))))",
                "(?i)\u1C80",
                "(?si:[a-\\x{2000}])"
            })
    void aPatternThatWouldRunAwayIsRefused(String pattern) {
        String call = "regexp(" + Value.of(pattern) + ", \"a\")";

        assertThat(Expression.parse(call).faults()).hasSize(1);
        assertThat(evaluate(call)).isEqualTo(Value.ERROR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"^([0-9]{1,3}\\.){3}\\d{1,3}$", "^[[:alnum:].{]{1,63}$", "\\x{31}\\pN{1,2}", "(?i)[a-᱿.]"})
    void anOrdinaryPatternIsNot(String pattern) {
        assertThat(evaluate("regexp(" + Value.of(pattern) + ", \"10.0.0.1\")")).isEqualTo(Value.TRUE);
    }

    @Test
    void anyTextCanBeSearchedIgnoringCase() {
        assertThat(evaluate("regexp(\"вя\", \"\u1C80\u1C88 ВЯ\", \"i\")")).isEqualTo(Value.TRUE);
    }

    /** a0 is {@code first}, and each later one is {@code link} with the one before in place of {@code @}. */
    private static Ad chain(int length, String first, String link) {
        Ad.Builder ad = Ad.builder().put("a0", Expression.parse(first));
        for (int i = 1; i <= length; i++) {
            ad.put("a" + i, Expression.parse(link.replace("@", "a" + (i - 1))));
        }
        return ad.build();
    }

    private static String nest(String template, int levels, String innermost) {
        String[] halves = template.split("@", -1);
        return halves[0].repeat(levels) + innermost + halves[1].repeat(levels);
    }

    private static <T> T onSmallStack(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(null, task, "small-stack", 256 * 1024).start();
        return task.get();
    }
}
