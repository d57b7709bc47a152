package dev.drover.cli.command.host;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.policy.ConfigReader;
import dev.drover.cli.policy.Configuration;
import dev.drover.cli.policy.Definition;
import dev.drover.cli.reading.SpecFile;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.SyntaxError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** {@code drover policy}. */
public final class PolicyCommands {
    private static final Option HOST = Option.of("--host", "HOST", "This host's policy, not the cluster's default");
    private static final Option LABEL =
            Option.of("--label", "KEY[=VALUE]", "The policy of the hosts with this label, not the cluster's default");
    private static final Option PRESET =
            Option.of("--preset", "NAME", "What to start from: dedicated (the default) or desktop");
    private static final Option FILE =
            Option.of("--file", "FILE", "HTCondor configuration, which beats the preset; arguments beat both");
    private static final Option DRY_RUN = Option.flag("--dry-run", "Print what would be sent, and send nothing");
    private static final String DEFAULT = "default";

    private PolicyCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "policy set [NAME=EXPRESSION...]",
                        "Replace the whole of a policy, which says when work may run on an owner's host",
                        "--label lab --preset desktop 'START=KeyboardIdle>300'",
                        PolicyCommands::set,
                        HOST,
                        LABEL,
                        PRESET,
                        FILE,
                        DRY_RUN),
                Command.of("policy list", "List the policies that are set", "", PolicyCommands::list),
                Command.of(
                        "policy show",
                        "Show a policy; for a host, the one in force there, wherever it comes from",
                        "--host local",
                        PolicyCommands::show,
                        HOST,
                        LABEL),
                Command.of(
                        "policy delete",
                        "Remove a host's or a label's policy, or make the default dedicated again",
                        "--label lab",
                        PolicyCommands::delete,
                        HOST,
                        LABEL));
    }

    private static int set(Invocation call) {
        String target = target(call.arguments());
        Document spec = spec(call);
        if (call.arguments().has(DRY_RUN)) {
            call.terminal().println(JsonText.pretty(spec));
            return 0;
        }
        checkSyntax(call, spec.object("expressions"));
        call.print(call.client().send(Request.put("policies", target).body(spec)), PolicyViews::policy);
        String host = call.arguments().text(HOST);
        if (host != null) {
            warnIfUnknown(call, host);
        }
        return 0;
    }

    /** The server would refuse these too, but its column counts in expanded text that the user has not seen. */
    private static void checkSyntax(Invocation call, Document expressions) {
        for (String name : expressions.fields().keySet()) {
            SyntaxError error = Expression.syntaxError(expressions.text(name)).orElse(null);
            if (error != null) {
                ExprEval.point(call.terminal(), expressions.text(name), error);
                throw Failure.failed(name + ": " + error.refusal().detail() + " The policy in force is unchanged.");
            }
        }
    }

    /** A policy may wait for its host to join, but a mistyped name would leave the real host without one. */
    private static void warnIfUnknown(Invocation call, String host) {
        try {
            call.client().send(Request.get("hosts", host));
        } catch (Failure e) {
            call.terminal().warn("the policy is set, but may not be in force anywhere. " + e.getMessage());
        }
    }

    private static Document spec(Invocation call) {
        Arguments given = call.arguments();
        String preset = given.read(PRESET, text -> Values.oneOf(text, List.of("dedicated", "desktop")));
        String file = given.text(FILE);
        List<Definition> arguments =
                given.operands().stream().map(PolicyCommands::definition).toList();
        if (preset == null && file == null && arguments.isEmpty()) {
            throw Failure.usage("There is nothing to set. Give --preset, --file or NAME=EXPRESSION.");
        }
        Consumer<String> warn = call.terminal()::warn;
        List<Definition> lines = file == null
                ? List.of()
                : ConfigReader.read(
                        file.equals("-") ? "standard input" : file,
                        SpecFile.read(call.environment(), file, "Name a file of HTCondor configuration.")
                                .text(),
                        warn);
        Map<String, String> expressions =
                Configuration.expressions(requireNonNullElse(preset, "dedicated"), lines, arguments, warn);
        if (preset == null && expressions.isEmpty()) {
            // The wrong file, or an empty pipe, must not hand an owner's machine over to jobs.
            throw Failure.failed("The file sets no part of a policy, such as START. Name another, or give --preset.");
        }
        return Document.empty()
                .with("preset", preset)
                .with("expressions", new Document(new LinkedHashMap<>(expressions)));
    }

    private static Definition definition(String argument) {
        String[] parts = argument.split("=", 2);
        if (parts.length < 2 || !parts[0].strip().matches("[\\w.]+")) {
            throw Failure.usage(
                    "'" + Checks.shortened(argument)
                            + "' is not NAME=EXPRESSION. Quote each setting whole, as in 'START=KeyboardIdle > 300', and name a file with --file.");
        }
        String name = parts[0].strip();
        return new Definition(name, parts[1].strip(), "The argument " + Checks.shortened(name));
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("policies")), PolicyViews::policies);
        return 0;
    }

    private static int show(Invocation call) {
        String target = target(call.arguments());
        String host = call.arguments().text(HOST);
        if (host != null) {
            target = call.client().send(Request.get("hosts", host)).text("policy");
        }
        call.print(call.client().send(Request.get("policies", target)), PolicyViews::policy);
        return 0;
    }

    private static int delete(Invocation call) {
        String target = target(call.arguments());
        call.print(
                call.client().send(Request.delete("policies", target)).with("target", target),
                unused -> target.equals(DEFAULT)
                        ? "The default policy is dedicated again\n"
                        : "Policy " + Text.harmless(target) + " is deleted\n");
        return 0;
    }

    private static String target(Arguments given) {
        if (given.has(HOST) && given.has(LABEL)) {
            throw Failure.usage("A policy is for a host or for a label. Give only one of --host and --label.");
        }
        return given.has(HOST) ? "host:" + given.text(HOST) : given.has(LABEL) ? "label:" + given.text(LABEL) : DEFAULT;
    }
}
