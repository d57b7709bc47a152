package dev.drover.protocol.classad;

import static dev.drover.protocol.classad.Ads.NOW;
import static dev.drover.protocol.classad.Ads.ad;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.drover.protocol.RefusedException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whatever the text, the outcome is a refusal or a value, and a value reads back from its literal. */
public class FuzzTest {
    private static final Ad MY = ad("a=1", "b=a + TARGET.c", "s=\"x, y\"", "loop=TARGET.loop");
    private static final Ad TARGET = ad("c=2.5", "l={1, \"a\", b}", "loop=TARGET.loop");
    private static final List<String> ATOMS = words("""
            0 1 2 -1 64 0.0 0.5 1e308 4.9e-324 9223372036854775807 -9223372036854775808 true false undefined error
            a b c s l loop nope MY.a TARGET.c {} [] "" "a" "1,2" "a+1" "(a*)+" "\\\\1" "gf" "é😀\\001\\"" "x@y" "010"
            """);
    private static final List<String> OPERATORS = words("|| && | ^ & == != =?= isnt < <= > >= << >> >>> + - * / % ?:");
    private static final List<Builtin> FUNCTIONS = Builtins.all();
    private static final String NOISE = "()[]{}\"'\\.,;?:=!-/*e0 \n\0é\uD83D";

    private final Random random = new Random(1);

    @Test
    void wellFormedExpressionsGiveValues() {
        Set<String> types = new TreeSet<>();
        for (int i = 0; i < 20_000; i++) {
            types.add(check(expression(3)));
        }
        assertThat(types)
                .containsExactly("boolean", "error", "integer", "list", "real", "record", "string", "undefined");
    }

    @Test
    void damagedExpressionsGiveValuesOrRefusals() {
        Set<String> outcomes = new TreeSet<>();
        for (int i = 0; i < 20_000; i++) {
            StringBuilder text = new StringBuilder(expression(2));
            int at = random.nextInt(text.length());
            text.replace(at, at + random.nextInt(3), "" + NOISE.charAt(random.nextInt(NOISE.length())));
            outcomes.add(check(text.toString()));
        }
        assertThat(outcomes).contains("refused", "integer");
    }

    @Test
    void aPatternThatPassesTheGuardCompilesToASmallProgram() {
        List<String> parts =
                words("a a ( ( ) ) ) (?: (?i) [ ] [^ [: :] - \\ \\Q \\E \\p{ \\pL { } {60} {60} {0,60} {60,} | * ?");
        int compiled = 0;
        for (int i = 0; i < 100_000; i++) {
            String pattern = Stream.generate(() -> pick(parts))
                    .limit(3 + random.nextInt(8))
                    .collect(Collectors.joining());
            try {
                PatternGuard.check(pattern, false);
                assertThat(Pattern.compile(pattern).programSize()).as(pattern).isLessThan(Limits.PATTERN_SIZE);
                compiled++;
            } catch (PatternSyntaxException refused) {
                // Most of them are.
            }
        }
        assertThat(compiled).isGreaterThan(1_000);
    }

    /** Jazzer's way in. The input is tried as an expression and as a pattern. */
    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, UTF_8);
        check(text);
        check("regexps(" + Value.of(text) + ", \"aB, é1\", \"\\\\0\", \"gf\")");
    }

    private static String check(String text) {
        Expression expression;
        try {
            expression = Expression.parse(text);
        } catch (RefusedException e) {
            assertThat(e.refusal().cause()).as(text).contains("column ", "expected ");
            return "refused";
        }
        assertThat(expression.faults()).allMatch(fault -> fault.endsWith("."));
        Value value = expression.evaluate(MY, TARGET, NOW);
        assertThat(expression.explain(MY, TARGET, NOW).value()).as(text).isEqualTo(value);
        if (value.toString().length() <= Limits.LENGTH) {
            assertThat(Ads.evaluate(value.toString())).as(text).isEqualTo(value);
        }
        return value.typeName();
    }

    private String expression(int depth) {
        Supplier<String> part = () -> expression(random.nextInt(depth));
        return switch (depth == 0 ? 0 : random.nextInt(12)) {
            case 0 -> pick(ATOMS);
            case 1, 2 -> part.get() + " " + pick(OPERATORS) + " " + part.get();
            case 3 -> pick(List.of("-", "+", "!", "~")) + part.get();
            case 4 -> "(" + part.get() + " ? " + part.get() + " : " + part.get() + ")";
            case 5 -> "{" + part.get() + ", " + part.get() + "}";
            case 6 -> "[p = " + part.get() + "; 'q r' = " + part.get() + "]" + pick(List.of("", ".p"));
            case 7 -> part.get() + "[" + part.get() + "]";
            default -> {
                Builtin function = pick(FUNCTIONS);
                int count = Math.min(function.fewest() + random.nextInt(3), function.most());
                yield function.name() + Stream.generate(part).limit(count).collect(Collectors.joining(", ", "(", ")"));
            }
        };
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<String> words(String text) {
        return List.of(text.strip().split("\\s+", -1));
    }
}
