package dev.drover.cli.syntax;

import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Completion for shells, written from the command table. It runs no command, so it is instant and needs no server. */
public final class Completion {
    private static final String BASH = """
            _drover() {
              local word known='' offers='' i
              for ((i = 1; i < COMP_CWORD; i++)); do
                word=${COMP_WORDS[i]}
                [[ $word == -- ]] && return
                case "$known $word" in
                  %s) known="$known $word" ;;
                esac
              done
              word=${COMP_WORDS[COMP_CWORD]}
              case "$known|${COMP_WORDS[COMP_CWORD - 1]}|$word" in
            %s  esac
              COMPREPLY=($(compgen -W "$offers" -- "$word"))
            }
            complete -o default -F _drover drover
            """;
    private static final String ZSH = """
            #compdef drover
            _drover() {
              local word known=''
              local -a offers
              for word in "${(@)words[2,CURRENT-1]}"; do
                [[ $word == -- ]] && { _files; return; }
                case "$known $word" in
                  %s) known="$known $word" ;;
                esac
              done
              case "$known|$words[CURRENT-1]|$PREFIX" in
            %s  esac
              if (($#offers)); then _describe drover offers; else _files; fi
            }
            # It is either loaded from a directory in fpath, at the first Tab, or sourced.
            if [[ $funcstack[1] == _drover ]]; then _drover "$@"; else compdef _drover drover; fi
            """;

    /** Words that may come next, each with its meaning, by a shell pattern for {@code COMMAND|WORD BEFORE|THIS WORD}. The first match counts, and with none the shell offers files. */
    private final Map<String, Map<String, String>> offers = new LinkedHashMap<>();

    private final Set<String> paths = new LinkedHashSet<>();

    private Completion(List<Command> commands) {
        for (Command command : commands) {
            offerName(command);
            offerOptions(command);
        }
        offer("'|'*", "--help", "List the commands");
        offer("'|'*", "--version", "Print the version");
        offerValues("' completion|'*", List.of("bash", "zsh"));
    }

    public static Command command(Supplier<List<Command>> commands) {
        return Command.of(
                "completion SHELL",
                "Print the completion script for bash or zsh",
                "bash > ~/.local/share/bash-completion/completions/drover",
                call -> {
                    call.terminal().print(new Completion(commands.get()).script(call.operand(0)));
                    return 0;
                });
    }

    private void offerName(Command command) {
        String path = "";
        for (String word : command.name().split(" ", -1)) {
            String longer = path + " " + word;
            offer("'" + path + "|'*", word, longer.equals(" " + command.name()) ? command.summary() : "");
            paths.add("'" + longer + "'");
            path = longer;
        }
    }

    private void offerOptions(Command command) {
        if (!command.foreign()) {
            String start = "' " + command.name() + "|";
            offerValues(start + "-o|'* | " + start + "--output|'*", command.formats());
        }
        for (Option option : command.options()) {
            if (option.value() != null && option.value().contains("|")) {
                offerValues(
                        "' " + command.name() + "|" + option.name() + "|'*",
                        List.of(option.value().split("\\|")));
            }
        }
        for (Option option : command.allOptions()) {
            offer("' " + command.name() + "|'*'|-'*", option.name().split(" ", -1)[0], option.help());
        }
    }

    private void offerValues(String pattern, List<String> values) {
        values.forEach(value -> offer(pattern, value, ""));
    }

    private void offer(String pattern, String word, String meaning) {
        offers.computeIfAbsent(pattern, first -> new LinkedHashMap<>()).put(word, meaning);
    }

    private String script(String shell) {
        return switch (shell) {
            case "bash" -> filled(BASH, words -> Text.quoted(String.join(" ", words.keySet())));
            case "zsh" ->
                filled(
                        ZSH,
                        words -> words.entrySet().stream()
                                .map(word -> Text.quoted(
                                        word.getKey() + (word.getValue().isEmpty() ? "" : ":" + word.getValue())))
                                .collect(Collectors.joining(" ", "(", ")")));
            default -> throw Failure.usage("There is no completion for '" + shell + "'. Give bash or zsh.");
        };
    }

    private String filled(String script, Function<Map<String, String>, String> asValue) {
        StringBuilder cases = new StringBuilder();
        offers.forEach(
                (pattern, words) -> cases.append("    " + pattern + ") offers=" + asValue.apply(words) + " ;;\n"));
        return script.formatted(String.join(" | ", paths), cases);
    }
}
