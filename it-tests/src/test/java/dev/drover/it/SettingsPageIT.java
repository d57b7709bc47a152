package dev.drover.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds docs/settings.md to the programs. Each of its tables of flags follows a comment that names the command whose help it is. */
class SettingsPageIT {
    private static final Path CHECKOUT = Path.of("..");
    private static final Path PUBLISHED = CHECKOUT.resolve("docs/settings.md");
    private static final Pattern TABLE =
            Pattern.compile("(?m)^(<!-- Generated from: drover (.+) --help -->\n\n)(?:\\|.*\n)*+");
    private static final Pattern FLAG =
            Pattern.compile("(?m)^ +(?:-\\w, )?(?!--help|--output)(--[\\w-]+)(?:[= ](\\S+))?\\s+(.+)$");
    private static final Pattern VARIABLE = Pattern.compile("\\bDROVER_[A-Z_]*[A-Z]");

    @Test
    void thePublishedPageHasTheFlagsAsTheyAre() throws IOException {
        try (Site site = new Site()) {
            site.environment.put("DROVER_JAVA_OPTS", "-Dpicocli.usage.width=1000");
            String page = TABLE.matcher(Site.read(PUBLISHED))
                    .replaceAll(old -> Matcher.quoteReplacement(old.group(1)
                            + table(site.drover((old.group(2) + " --help").split(" ", -1))
                                    .ok())));
            Path fresh = Files.writeString(Path.of("target/settings.md"), page);
            assertThat(page)
                    .contains("`--cluster-port N`", "`--watchdog DEVICE`", "`--foreground`", "`--half-life DURATION`");
            assertThat(PUBLISHED)
                    .as("if the change is meant, and breaks no site, copy %s to docs/", fresh.toAbsolutePath())
                    .usingCharset(UTF_8)
                    .hasSameTextualContentAs(fresh, UTF_8);
        }
    }

    @Test
    void itNamesEveryVariableThatTheSourcesDoAndNoOther() throws IOException {
        StringBuilder sources = new StringBuilder(
                Site.read(CHECKOUT.resolve("drover")) + Site.read(CHECKOUT.resolve("deploy/install-packages")));
        for (String module : List.of(
                "control-plane/protocol",
                "control-plane/server",
                "control-plane/cli",
                "node-agent",
                "persistence",
                "deploy")) {
            try (Stream<Path> files = Files.walk(CHECKOUT.resolve(module).resolve("src/main"))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    sources.append('\n').append(Files.readString(file, ISO_8859_1));
                }
            }
        }
        assertThat(variablesIn(Site.read(PUBLISHED)))
                .as("describe each variable in docs/settings.md, by hand")
                .containsExactlyInAnyOrderElementsOf(variablesIn(sources));
    }

    private static String table(String help) {
        return FLAG.matcher(help)
                .results()
                .map(flag -> "| `"
                        + (flag.group(1) + (flag.group(2) == null ? "" : " " + flag.group(2))).replace("|", "\\|")
                        + "` | " + flag.group(3).replaceFirst("\\.$", "").replaceAll("[|$]", "\\\\$0") + " |\n")
                .collect(Collectors.joining("", "| Flag | Meaning |\n|---|---|\n", ""));
    }

    private static Set<String> variablesIn(CharSequence text) {
        return VARIABLE.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
    }
}
