package dev.drover.cli.syntax;

import dev.drover.cli.terminal.Failure;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Completion for shells, written from the command table. It runs no command, so it is instant and needs no server. */
public final class Completion {
    private static final String SCRIPT = """
            _drover() {
              local word known='' words='' i
              for ((i = 1; i < COMP_CWORD; i++)); do
                word=${COMP_WORDS[i]}
                [[ $word == -- ]] && return
                case "$known $word" in
                  %s) known="$known $word" ;;
                esac
              done
              case $known in
            %s  esac
              word=${COMP_WORDS[COMP_CWORD]}
              # An operand is left to the shell, which offers files.
              [[ $words == -* && $word != -* ]] || COMPREPLY=($(compgen -W "$words" -- "$word"))
            }
            """;

    private Completion() {}

    public static Command command(Supplier<List<Command>> commands) {
        return Command.of(
                "completion SHELL",
                "Print the completion script for bash or zsh",
                "bash > ~/.local/share/bash-completion/completions/drover",
                call -> {
                    call.terminal().print(script(call.operand(0), commands.get()));
                    return 0;
                });
    }

    private static String script(String shell, List<Command> commands) {
        Map<String, Set<String>> following = new LinkedHashMap<>();
        for (Command command : commands) {
            String path = "";
            for (String word : command.name().split(" ", -1)) {
                following.computeIfAbsent(path, first -> new LinkedHashSet<>()).add(word);
                path += " " + word;
            }
            following.put(
                    path,
                    command.allOptions().stream()
                            .map(option -> option.name().split(" ", -1)[0])
                            .collect(Collectors.toCollection(LinkedHashSet::new)));
        }
        String function = SCRIPT.formatted(
                following.keySet().stream()
                        .skip(1)
                        .map(path -> "'" + path + "'")
                        .collect(Collectors.joining(" | ")),
                following.entrySet().stream()
                        .map(next ->
                                "    '" + next.getKey() + "') words='" + String.join(" ", next.getValue()) + "' ;;\n")
                        .collect(Collectors.joining()));
        return switch (shell) {
            case "bash" -> function + "complete -o default -F _drover drover\n";
            case "zsh" ->
                "#compdef drover\nautoload -U +X bashcompinit && bashcompinit\n"
                        + function.replace("_drover", "_drover_words")
                        + "complete -o default -F _drover_words drover\n[[ $funcstack[1] != _drover ]] || _bash_complete -o default -F _drover_words\n";
            default -> throw Failure.usage("There is no completion for '" + shell + "'. Give bash or zsh.");
        };
    }
}
