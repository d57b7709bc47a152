package dev.drover.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExprEvalTest {
    @TempDir
    Path dir;

    @Test
    void printsALiteral() {
        assertThat(Run.in(dir, "expr", "eval", "--my", "a = b==2", "--target", "b=2", "--", "-1 < a ? \"x\\n\" : 0"))
                .isEqualTo(new Run(0, "\"x\\n\"\n", ""));
    }

    @Test
    void printsTypesAndValuesAsJson() {
        Run run = Run.in(dir, "expr", "eval", "-o", "json", "{1, 2.0, \"a\", [b = true], x}");

        assertThat(run.out()).isEqualToIgnoringWhitespace("""
                {"type": "list", "value": [{"type": "integer", "value": 1}, {"type": "real", "value": 2.0},
                  {"type": "string", "value": "a"},
                  {"type": "record", "value": {"b": {"type": "boolean", "value": true}}}, {"type": "undefined"}]}
                """);
    }

    @Test
    void pointsAtASyntaxError() {
        Run run = Run.in(dir, "expr", "eval", "-o", "json", "--my", "a=1 +\r\n\t\"漢\" * * 2\r\n", "a");

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.out()).isEqualToIgnoringWhitespace("{\"type\": \"syntax_error\"}");
        assertThat(run.err())
                .startsWith(
                        "  \\t\"漢\" * * 2\n           ^\ndrover: --my a: Syntax error at line 2, column 8: expected");
    }

    @Test
    void showsOnlyThePartOfALongLineThatIsWrong() {
        Run run = Run.in(dir, "expr", "eval", "1 + ".repeat(500) + "#" + " + 1".repeat(500));
        List<String> lines = run.err().lines().toList();

        assertThat(run.out()).isEmpty();
        assertThat(lines.get(0)).hasSizeLessThan(80);
        assertThat(lines.get(1).indexOf('^')).isEqualTo(lines.get(0).indexOf('#'));
    }

    @Test
    void saysWhyACallGivesError() {
        assertThat(Run.in(dir, "expr", "eval", "sise({})"))
                .isEqualTo(new Run(0, "error\n", "drover: There is no function named sise.\n"));
    }

    @Test
    void anAttributeNeedsAName() {
        Run run = Run.in(dir, "expr", "eval", "--target", "4096", "1");

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains("--target Memory=4096");
    }
}
