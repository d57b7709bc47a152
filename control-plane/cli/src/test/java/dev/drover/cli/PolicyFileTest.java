package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.request.RequestReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyFileTest {
    private static final String SITE = """
            # Desktops in the lab \\
            start = $(CPUIdle) && \\
            #       KeyboardIdle > 5 && \\
                    KeyboardIdle > $(Quiet)   # the owner has left
            Quiet = 15 * $(minute)

            START = $(START) && Owner != "a#b"
            maxjobretirementtime = $(HOUR)
            """;

    @TempDir
    Path dir;

    @Test
    void aSiteFileReadsTheSameHoweverItWasSaved() throws IOException {
        for (byte[] saved : List.of(
                SITE.getBytes(UTF_8),
                ("\uFEFF" + SITE.replace("\n", "\r\n")).getBytes(UTF_8),
                SITE.replace("\n", " \t\r").getBytes(UTF_8),
                SITE.replace(' ', '\u00a0').getBytes(UTF_8),
                SITE.strip().getBytes(UTF_16))) {
            Files.write(dir.resolve("site.conf"), saved);

            Run run = Run.in(dir, "policy", "set", "--dry-run", "--file", "site.conf");

            assertThat(run.err()).isEmpty();
            assertThat(expressions(run))
                    .containsOnly(
                            entry(
                                    "START",
                                    "((LoadAvg - CondorLoadAvg) <= 0.3) && KeyboardIdle > 15 * 60 && Owner != \"a#b\""),
                            entry("MaxJobRetirementTime", "(60 * 60)"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            START = a; START = b                          | b
            START = $(START) && a                         | true && a
            START = $(A); A = 1; A = $(A) + 2             | 1 + 2
            START = $(A); A = $(B); B = 1; B = 2          | 2
            START = $(A:f(1, $(MINUTE)))                  | f(1, 60)
            START = $(A:1); A = 2                         | 2
            START = $(A:1); A =                           | 1
            START = a $(A:)                               | a
            START = $(A); A = $(A:1) + 2                  | 1 + 2
            START = $(A_$(B)); B = x; A_X = 3             | 3
            START = $(CPUBusy); HighLoad = 2              | ((LoadAvg - CondorLoadAvg) >= 2)
            START = !$(PREEMPT)                           | !false
            START = $(STARTS); STARTS = 1                 | 1
            START = regexp("a$(DOLLAR)(b)$", c)           | regexp("a$(b)$", c)
            START = "a\\"#" # b                           | "a\\"#"
            START = "a \\; b#" # c                        | "a b#"
            START = a \\ # why; && b                      | a  && b
            START : a ? b : c                             | a ? b : c
            START = a \\                                  | a
            """)
    void macrosExpandAsText(String lines, String start) throws IOException {
        Run run = set(lines.replace("; ", "\n"));

        assertThat(run.err()).isEmpty();
        assertThat(expressions(run)).containsOnly(entry("START", start));
    }

    @Test
    void aValueOfSeveralLinesKeepsItsLineBreaks() throws IOException {
        assertThat(expressions(set("START @=end\n  a // why\n  && b\n@end\nKILL = c")))
                .containsOnly(entry("START", "a // why\n&& b"), entry("KILL", "c"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            START = a; SUSPNED = b              | line 2: SUSPNED is not a policy setting, and none uses it. Did you mean SUSPEND?
            WantSuspend = a                     | Did you mean WANT_SUSPEND?
            MAX_JOB_RETIREMENT_TIME = 1         | Did you mean MaxJobRetirementTime?
            STARTD.START = a                    | Did you mean START?
            SLOT_TYPE_1_PREEMPT = a             | Did you mean PREEMPT?
            START = a &&; Owner == "b"          | line 2: 'Owner == "b"' is not NAME = expression
            START = a &&; Owner =!= "b"         | line 2: 'Owner =!= "b"' is not NAME = expression
            START = $(A); A = $(MINUET)         | line 2: $(MINUET) is not defined. Did you mean $(MINUTE)?
            START = $(A); A = $(A) + 1          | line 2: $(A) is not defined
            START = $(A); A = $(B); B = $(a)    | line 3: these macros form a cycle: A -> B -> A
            START = $(MINUTE); MINUTE = $(HOUR) | line 2: these macros form a cycle: MINUTE -> HOUR -> MINUTE
            START = $(A                         | line 1: '$(A' is not closed
            START = $ENV(A)                     | line 1: Drover does not expand $ENV()
            START =                             | line 1: START is empty
            START @=end; a                      | line 1: this value never ends
            use POLICY : Desktop                | line 1: Drover has no policy templates
            START = a; include : other          | line 2: Drover does not follow 'include'
            if $(A); START = a; endif           | line 1: Drover does not follow 'if'
            `# nothing`                         | sets no part of a policy
            """)
    void whatWouldBeMisreadIsRefused(String lines, String message) throws IOException {
        Run run = set(lines.replace("; ", "\n"));

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).contains(message).hasLineCount(1);
        assertThat(run.out()).isEmpty();
    }

    @Test
    void everyLineWithoutEffectIsNamed() throws IOException {
        Run run = set("use ROLE : Execute\nSBIN = /usr/sbin\nSTARTD = $(SBIN)/$ENV(X)\nSTART = a");

        assertThat(expressions(run)).containsOnly(entry("START", "a"));
        assertThat(run.err())
                .hasLineCount(3)
                .contains("line 1: 'use ROLE", "line 2: SBIN is ignored", "line 3: STARTD is ignored");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "x"})
    void macrosThatMultiplyAreRefused(String seed) throws IOException {
        StringBuilder file = new StringBuilder("START = $(A)\nA = " + seed + "\n");
        file.append("A = $(A)$(A)\n".repeat(80));

        assertThat(set(file.toString()).err()).contains("line 1: the macros in START take the policy past");
    }

    @Test
    void macrosThatNestWithoutEndAreRefused() throws IOException {
        assertThat(set("START = $(START) && a\n".repeat(20_000)).err()).contains("nest more than");
        assertThat(set("START = " + "$(A:".repeat(250) + ")".repeat(250)).err()).contains("nest more than");
    }

    @Test
    void argumentsAreLaterLinesThatMustHaveAnEffect() throws IOException {
        String file = "START = a > $(Quiet)\nQuiet = 1\nKILL = b";

        assertThat(expressions(set(file, "quiet=2", "kill = c == 1", "START=$(START) && d")))
                .containsOnly(entry("START", "a > 2 && d"), entry("KILL", "c == 1"));
        assertThat(set(file, "STRAT=1").err()).contains("Did you mean START?");
        assertThat(set(file, "RANK=1").err()).contains("The argument RANK: no setting has this name");
    }

    @Test
    void aDefinitionExtendsTheChosenPreset() throws IOException {
        assertThat(set("SUSPEND = $(SUSPEND) && a", "--preset", "desktop").out())
                .contains("(KeyboardIdle < 60 || CpuBusyTime >= 2 * 60) && a");
    }

    private Run set(String file, String... more) throws IOException {
        Files.writeString(dir.resolve("site.conf"), file);
        List<String> words = new ArrayList<>(List.of("policy", "set", "--dry-run", "--file", "site.conf"));
        words.addAll(List.of(more));
        return Run.in(dir, words.toArray(String[]::new));
    }

    private static Map<String, String> expressions(Run run) {
        assertThat(run.status()).as(run.err()).isZero();
        return requireNonNull(
                RequestReader.read(run.out().getBytes(UTF_8), PolicySpec.class).expressions());
    }
}
