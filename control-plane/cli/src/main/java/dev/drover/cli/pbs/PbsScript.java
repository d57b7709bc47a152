package dev.drover.cli.pbs;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.ScriptHead;
import dev.drover.cli.reading.ShellWords;
import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.Checks;
import java.util.ArrayList;
import java.util.List;

/** Finds a script's {@code #PBS} directives. */
public final class PbsScript {
    public static final String PREFIX = "#PBS";

    /** Those of qsub. */
    public static final String LETTERS = "a:A:b:c:C:d:D:e:fF:hIj:J:k:K:l:L:m:M:nN:o:p:P:q:r:S:t:T:u:v:Vw:W:xXz";

    private PbsScript() {}

    /** The command line's options beat the script's. */
    public static Document read(SpecFile file, ShortOptions commandLine, Environment environment, Warnings warnings) {
        String prefix = requireNonNullElse(
                commandLine.text('C'), environment.variables().getOrDefault("PBS_DPREFIX", PREFIX));
        ScriptHead head = new ScriptHead(file.text(), prefix);
        List<Directive> all = directives(head, prefix, warnings);
        all.addAll(commandLine.options());
        if (!prefix.isEmpty()) {
            head.warnOfStrays(prefix, true, warnings);
        }
        Document program = Document.empty()
                .with("name", requireNonNullElse(file.lastName(), "STDIN"))
                .with("script", file.script());
        return new PbsOptions(environment, warnings).submission(program, all);
    }

    public static List<Directive> directives(ScriptHead head, String prefix, Warnings warnings) {
        List<Directive> all = new ArrayList<>();
        head.loose(prefix).forEach(line -> warnings.attempt(() -> all.addAll(directives(line))));
        return all;
    }

    private static List<Directive> directives(ScriptHead.Line line) {
        List<String> words = ShellWords.split(line.text(), line.number(), false).stream()
                .takeWhile(word -> !word.startsWith(";"))
                .toList();
        ShortOptions found = ShortOptions.parse(words, LETTERS, line.number());
        if (!found.operands().isEmpty()) {
            String word = found.operands().get(0);
            throw new Fault(
                    line.number(),
                    "'" + Checks.shortened(word) + "' belongs to no option. "
                            + (word.contains("=")
                                    ? "Put -l before a resource, and no blank after a comma."
                                    : "Quote a value that has blanks, or start a comment with #."));
        }
        return found.options();
    }
}
