package dev.drover.cli.command.host;

import dev.drover.cli.client.Document;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.SyntaxError;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code drover expr eval}, which needs no server. */
public final class ExprEval {
    private static final Option MY = Option.of("--my", "NAME=EXPR", "An attribute of the ad that holds the expression")
            .repeated();
    private static final Option TARGET =
            Option.of("--target", "NAME=EXPR", "An attribute of the other ad").repeated();

    /** How many characters of a long line are shown on each side of a syntax error. */
    private static final int CONTEXT = 36;

    private ExprEval() {}

    public static Command command() {
        return Command.of(
                "expr eval EXPR",
                "Evaluate a ClassAd expression",
                "--my Cpus=8 --target RequestCpus=2 -- 'RequestCpus<=Cpus'",
                ExprEval::run,
                MY,
                TARGET);
    }

    private static int run(Invocation call) {
        Ad my = ad(call, MY);
        Ad target = ad(call, TARGET);
        Value value = parse(call, "", call.operand(0)).evaluate(my, target, Instant.now());
        call.print(document(value), unused -> Text.harmless(value.toString()) + "\n");
        return 0;
    }

    private static Ad ad(Invocation call, Option option) {
        Ad.Builder ad = Ad.builder();
        for (String attribute : call.arguments().all(option)) {
            int equals = attribute.indexOf('=');
            String name = attribute.substring(0, Math.max(equals, 0)).strip();
            if (!name.matches("[A-Za-z_]\\w*")) {
                throw Failure.usage(option.name() + " " + Text.quoted(attribute)
                        + " does not start with a name and =. Write it as in " + option.name() + " Memory=4096.");
            }
            ad.put(name, parse(call, option.name() + " " + name + ": ", attribute.substring(equals + 1)));
        }
        return ad.build();
    }

    private static Expression parse(Invocation call, String source, String text) {
        SyntaxError error = Expression.syntaxError(text).orElse(null);
        if (error != null) {
            call.print(Document.empty().with("type", "syntax_error"), unused -> "");
            point(call.terminal(), text, error);
            throw Failure.failed(source + error.refusal().detail());
        }
        Expression expression = Expression.parse(text);
        expression.faults().forEach(fault -> call.terminal().error(source + fault));
        return expression;
    }

    /** Shows on stderr where in the text the error is. */
    static void point(Terminal terminal, String text, SyntaxError error) {
        int[] characters =
                text.split("\r?\n", -1)[error.line() - 1].codePoints().toArray();
        int at = Math.min(error.column() - 1, characters.length);
        int from = Math.max(0, at - CONTEXT);
        String before = Text.harmless((from > 0 ? "  ..." : "  ") + new String(characters, from, at - from));
        terminal.note(before + Text.shortened(new String(characters, at, characters.length - at), CONTEXT));
        terminal.note(" ".repeat(Text.width(before)) + "^");
    }

    private static Document document(Value value) {
        return Document.empty().with("type", value.typeName()).with("value", content(value));
    }

    private static @Nullable Object content(Value value) {
        if (value instanceof Value.Bool bool) {
            return bool.value();
        } else if (value instanceof Value.Int integer) {
            return integer.value();
        } else if (value instanceof Value.Real real) {
            return real.value();
        } else if (value instanceof Value.Text text) {
            return text.value();
        } else if (value instanceof Value.Items list) {
            return list.items().stream().map(ExprEval::document).toList();
        } else if (value instanceof Value.Fields record) {
            Map<String, Object> fields = new LinkedHashMap<>();
            record.fields().forEach((name, field) -> fields.put(name, document(field)));
            return new Document(fields);
        }
        return null;
    }
}
