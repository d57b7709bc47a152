package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Ads.evaluate;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The corners that {@link ConformanceTest} leaves out. Each line is an expression and the literal that it gives. */
class LanguageTest {
    /** HTCondor 24.12.4 gives the same for each of these. */
    static Stream<String> agreed() {
        return """
                -9223372036854775808 → -9223372036854775808
                9223372036854775807 + 1 → -9223372036854775808
                .5 + 1e-1 → 0.6
                -true → error
                true + true → 2
                1 << 64 → 1
                -8 >>> 1 → 9223372036854775804
                1 && 2 → true
                undefined && "a" → error
                undefined && 0 → false
                {1} == {1} → error
                0.0 =?= -0.0 → true
                "a" "b" → "ab"
                "\\q\\101\\n" → "qA\\n"
                1 /* x */ + 2 // y → 3
                1 ?: 2 + 3 → 4
                !Missing ?: false → true
                Missing ?: -1 → -1
                [a = 1; b = [c = a + 1];].b.c → 2
                [b = a; a = 1; A = 2]["B"] → 2
                ['a b' = 1].'A B' → 1
                [a = 1; b = eval("a")].b → 1
                {1}[-1] → error
                {1}[undefined] → undefined
                int(" 12abc") → 12
                int("1e3") → 1000
                string(1.5) → "1.500000000000000E+00"
                string(0.1 + 0.2) → "3.000000000000000E-01"
                bool("TRUE") → true
                bool("yes") → undefined
                floor(undefined) → error
                floor("2.5") → 2
                pow(0, 0) → 1
                pow(undefined, 1) → error
                quantize(-3, 2) → -2
                quantize(2.5, 2) → 4.0
                quantize(3, 0) → 3
                quantize(3, {1, 4.0, "a"}) → 4.0
                quantize(9, {1, 4}) → 12
                quantize(3, {1, "a"}) → error
                size([a = 1]) → 1
                member(1, {undefined, "a", 1.0}) → true
                member({1}, {{1}}) → error
                identicalMember(undefined, {undefined}) → true
                sum({1, undefined}) → 1
                avg({}) → 0
                min({}) → undefined
                min({1, 2.0}) → 1.0
                max({"a"}) → error
                substr("abc", -5, 2) → "ab"
                substr("abc", 1, -5) → ""
                toUpper("é_a") → "é_A"
                strcmp("a", "B") → 1
                stricmp("_", "A") → -1
                split("a;b c;;d", ";") → {"a", "b c", "", "d"}
                split(" a, ,b") → {"a", "", "b"}
                join(undefined) → undefined
                join({1, 2}) → "12"
                join(",", 1, undefined, "a") → "1,a"
                join(",", {error}) → error
                splitUserName("a") → {"a", ""}
                splitSlotName("a") → {"", "a"}
                splitSlotName("a@b@c") → {"a", "b@c"}
                interval(0) → "0"
                interval(-67) → "-1:07"
                interval(36000) → "10:00:00"
                regexp("a", undefined) → undefined
                regexp("^b.c", "a\\nb\\nc", "ms") → true
                regexps("q", "xax", "b") → ""
                regexps("a", "xaxa", "b", "f") → "xbxa"
                regexps("a", "xaxa", "b", "fg") → "xbxb"
                regexps("(a)|(b)", "b", "[\\\\1]\\\\0") → "[]b"
                regexps("(a)", "a", "\\\\2") → error
                stringListMember("b", "a; b ;c", ";") → true
                stringListMember(1, "1") → error
                stringListSize("a,,b c") → 3
                stringListSum("1, 2.5") → 3.5
                stringListSum("1, x") → error
                stringListsIntersect("a", "A") → false
                eval(strcat("1", "+", 2)) → 3
                eval("1 +") → error
                noSuchFunction(1) → error
                """.lines();
    }

    /** The differences that docs/expressions.md lists. */
    static Stream<String> ourOwn() {
        return """
                -1 / 0.0 → error
                real("INF") → error
                int(1e30) → error
                pow(2, 64) → error
                pow(3, 39) → 4052555153018976267
                size("é😀") → 2
                substr("é😀x", 1, 1) → "😀"
                {1, [a = 2]} =?= {1, [A = 2]} → true
                string({1.5, [b = 1 + 1; 'is' = 3]}) → "{1.5, [b = 2; 'is' = 3]}"
                [a = a; b = 1].b → error
                regexp("(a)\\\\1", "aa") → error
                regexp("a b", "ab", "x") → error
                """.lines();
    }

    @ParameterizedTest
    @MethodSource({"agreed", "ourOwn"})
    void gives(String line) {
        String[] sides = line.split(" → ", 2);
        assertThat(evaluate(sides[0])).hasToString(sides[1]);
    }

    @Test
    void versionsSortAsStrverscmpDoes() {
        List<String> order = List.of("000", "00", "01", "010", "09", "0", "1", "1.9", "1.10", "1a", "9", "10");
        for (int i = 0; i < order.size(); i++) {
            for (int j = 0; j < order.size(); j++) {
                String call = "versioncmp(\"%s\", \"%s\")".formatted(order.get(i), order.get(j));
                assertThat(evaluate(call)).as(call).isEqualTo(Value.of(Integer.compare(i, j)));
            }
        }
    }

    @Test
    void theTimeIsTheOneGiven() {
        assertThat(evaluate("{time(), CurrentTime}")).hasToString("{1700000000, 1700000000}");
    }
}
