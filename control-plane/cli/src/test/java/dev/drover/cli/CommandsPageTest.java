package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Option;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Writes docs/commands.md from the command table. */
class CommandsPageTest {
    private static final Path PUBLISHED = Path.of("../../docs/commands.md");
    private static final String HEAD = """
            # Commands

            This page is generated from the commands' own definitions, as `--help` is. [cli.md](cli.md) has what they share: sizes,
            durations, exit statuses and how they find the cluster. [settings.md](settings.md) has the flags of `server` and `agent`.

            Every command takes `--help`. All but `server`, `agent` and [Torque's](switching.md#torque-and-pbs) take `-o` or `--output`,
            with `table` (the default), `json`, or for a list `csv`. `drover --version` prints the version.

            """;

    @Test
    void thePublishedPageDescribesTheCommandsAsTheyAre() throws IOException {
        Path fresh = Files.writeString(Path.of("target/commands.md"), page());
        assertThat(PUBLISHED)
                .as("if the change is meant, and breaks no script, copy %s to docs/", fresh.toAbsolutePath())
                .usingCharset(UTF_8)
                .hasSameTextualContentAs(fresh, UTF_8);
    }

    private static String page() {
        Map<String, List<Command>> nouns = Main.commands().stream()
                .collect(Collectors.groupingBy(
                        command -> command.name().split(" ", 2)[0], TreeMap::new, Collectors.toList()));
        StringBuilder page = new StringBuilder(HEAD);
        page.append(nouns.keySet().stream()
                .map(noun -> "[" + noun + "](#" + noun + ")")
                .collect(Collectors.joining(" · ", "", "\n")));
        Map<List<Option>, String> firstToTake = new HashMap<>();
        Main.commands().forEach(command -> firstToTake.putIfAbsent(command.options(), command.name()));
        nouns.forEach((noun, commands) -> {
            page.append("\n## " + noun + "\n");
            commands.forEach(command -> page.append(entry(command) + options(command, firstToTake)));
        });
        return page.toString();
    }

    private static String entry(Command command) {
        return "\n**`" + (command.name() + " " + command.operands()).strip() + "`** " + command.summary() + ".\n"
                + (command.example().isEmpty()
                        ? ""
                        : "\n    drover " + command.name() + " " + command.example() + "\n");
    }

    /** A long list is given only once. */
    private static String options(Command command, Map<List<Option>, String> firstToTake) {
        if (command.options().isEmpty()) {
            return "";
        }
        String first = firstToTake.get(command.options());
        return !command.name().equals(first) && command.options().size() > 5
                ? "\nIt takes the options of `" + first + "`.\n"
                : command.options().stream().map(CommandsPageTest::item).collect(Collectors.joining("", "\n", ""));
    }

    private static String item(Option option) {
        return "- `" + (option.letter() == null ? "" : option.letter() + ", ") + option.name()
                + (option.value() == null ? "" : " " + option.value()) + "`: "
                + option.help().replace("$", "\\$") + "\n";
    }
}
