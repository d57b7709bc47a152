package dev.drover.cli.syntax;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Environment;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Suggestions;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the command that the words name, and runs it or shows its help. */
public final class CommandLine {
    private final List<Command> commands;
    private final Terminal terminal;
    private final Environment environment;

    public CommandLine(List<Command> commands, Terminal terminal, Environment environment) {
        this.commands = commands;
        this.terminal = terminal;
        this.environment = environment;
    }

    /** Returns the exit status, having told the user of any failure. */
    public int run(List<String> words) {
        try {
            return dispatch(new ArrayList<>(words));
        } catch (Failure e) {
            if (e.status() != Failure.CLOSED_PIPE) {
                e.messages().forEach(terminal::error);
            }
            return e.status();
        } catch (RefusedException e) {
            terminal.error(e.refusal().detail());
            return Failure.FAILED;
        } catch (IOException e) {
            terminal.error("Cannot go on: " + Failure.describe(e) + ".");
            return Failure.FAILED;
        } catch (InvalidPathException e) {
            terminal.error("'" + Checks.shortened(e.getInput()) + "' cannot be a file's name. Correct it.");
            return Failure.FAILED;
        } finally {
            terminal.endProgress();
        }
    }

    private int dispatch(List<String> words) throws IOException {
        String noun = takeName(words);
        if ("help".equals(noun)) {
            words.add(Option.HELP.name());
            noun = takeName(words);
        }
        if (noun == null) {
            return words.equals(List.of("--version"))
                    ? show("drover " + version() + "\n")
                    : showIfAsked(words, Help.overview(commands));
        }
        List<Command> named = verbsOf(noun);
        String path = noun;
        while (!named.get(0).name().equals(path)) {
            String word = takeName(words);
            if ("help".equals(word)) {
                words.add(Option.HELP.name());
                continue;
            } else if (word == null) {
                if (words.isEmpty()) {
                    throw Failure.usage("'drover " + path + "' needs one of: "
                            + String.join(", ", Command.wordsAfter(path, named)) + ".");
                }
                return showIfAsked(words, Help.group(path, named));
            }
            named = choose(named, path, word);
            path += " " + word;
        }
        Command command = named.get(0);
        if (command.foreign()) {
            return words.equals(List.of(Option.HELP.name()))
                    ? show(Help.command(command))
                    : command.action()
                            .run(new Invocation(
                                    command,
                                    new Arguments(Map.of(), List.copyOf(words), List.of()),
                                    terminal,
                                    environment));
        }
        Arguments arguments = Arguments.parse(command, words);
        if (arguments.has(Option.HELP)) {
            return show(Help.command(command));
        }
        arguments.checkOperands(command);
        return command.action().run(new Invocation(command, arguments, terminal, environment));
    }

    /** Removes the next word of the command's name, which only the output option may precede. */
    private static @Nullable String takeName(List<String> words) {
        int at = 0;
        if (!words.isEmpty() && (words.get(0).startsWith("-o") || words.get(0).startsWith("--output"))) {
            at = words.get(0).equals("-o") || words.get(0).equals("--output") ? 2 : 1;
        }
        return at < words.size() && !words.get(at).startsWith("-") ? words.remove(at) : null;
    }

    private List<Command> verbsOf(String noun) {
        List<Command> verbs = new ArrayList<>();
        for (Command command : commands) {
            if (command.noun().equals(noun)) {
                verbs.add(command);
            }
        }
        if (verbs.isEmpty()) {
            throw unknown("", noun, meant(noun));
        }
        return verbs;
    }

    /** For a first word that is no noun: an option without its dashes, a verb without its noun, or a slip. */
    private Optional<String> meant(String word) {
        if (word.equals("version")) {
            return Optional.of("--version");
        }
        return commands.stream()
                .filter(command -> command.wordAfter(command.noun()).equals(word))
                .map(command -> command.noun() + " " + word)
                .findFirst()
                .or(() -> Suggestions.closest(
                        word, commands.stream().map(Command::noun).toList()));
    }

    private static List<Command> choose(List<Command> commands, String path, String word) {
        List<Command> chosen = new ArrayList<>();
        for (Command command : commands) {
            if (command.wordAfter(path).equals(word)) {
                chosen.add(command);
            }
        }
        if (chosen.isEmpty()) {
            List<String> verbs = Command.wordsAfter(path, commands);
            throw unknown(
                    path + " ",
                    word,
                    sameInOtherTools(word).stream()
                            .filter(verbs::contains)
                            .findFirst()
                            .or(() -> Suggestions.closest(word, verbs)));
        }
        return chosen;
    }

    private static List<String> sameInOtherTools(String verb) {
        return switch (verb) {
            case "ls" -> List.of("list");
            case "get", "describe", "info", "status" -> List.of("show");
            case "add", "create", "new", "run" -> List.of("create", "add", "submit", "invite");
            case "rm", "remove", "delete", "kill" -> List.of("delete", "remove", "cancel", "revoke");
            default -> List.of();
        };
    }

    private static Failure unknown(String prefix, String word, Optional<String> meant) {
        return Failure.usage("'" + prefix + word + "' is not a command. "
                + meant.map(near -> "Did you mean 'drover " + prefix + near + "'?")
                        .orElse("See 'drover " + prefix + "--help'."));
    }

    private int showIfAsked(List<String> words, String help) {
        if (words.isEmpty() || words.contains(Option.HELP.name()) || words.contains(Option.HELP.letter())) {
            return show(help);
        }
        throw Failure.usage("A command must come before " + words.get(0) + ". "
                + Suggestions.closest(words.get(0), List.of("--help", "--version"))
                        .map(near -> "Did you mean 'drover " + near + "'?")
                        .orElse("See 'drover --help'."));
    }

    private int show(String text) {
        terminal.print(text);
        return 0;
    }

    private static String version() {
        return requireNonNullElse(CommandLine.class.getPackage().getImplementationVersion(), "(not packaged)");
    }
}
