package dev.drover.cli.command.vm;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharingOptions;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** {@code drover template}. */
public final class TemplateCommands {
    private static final Option SHARED =
            Option.flag("--shared", "Let every user see and use it, secrets and all (operators only)");
    private static final Option OWNER =
            Option.of("--owner", "USER", "Whose it is (default: yours, or else the shared one)");

    private TemplateCommands() {}

    public static List<Command> table() {
        List<Option> options = new ArrayList<>(VmOptions.ALL);
        options.addAll(SharingOptions.ALL);
        options.add(SHARED);
        return List.of(
                Command.of(
                        "template add NAME [FILE]",
                        "Keep a VM's description, given as for 'vm create', for 'vm create --template'",
                        "small --image debian --memory 1G --network office",
                        TemplateCommands::add,
                        options.toArray(new Option[0])),
                Command.of("template list", "List your templates and those that are shared", "", call -> {
                    call.print(call.client().list(Request.get("templates")), TemplateCommands::templates);
                    return 0;
                }),
                Command.of(
                        "template show NAME...",
                        "Show what templates hold",
                        "small",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.get("templates", name)),
                                template -> JsonText.pretty(template.object("spec")) + "\n"),
                        OWNER),
                Command.of(
                        "template delete NAME...",
                        "Remove templates; VMs that were made from them go on",
                        "small",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.delete("templates", name))
                                        .with("name", name),
                                gone -> "Template " + gone.text("name") + " is deleted\n"),
                        OWNER));
    }

    private static int add(Invocation call) {
        List<String> operands = call.arguments().operands();
        Document template = Document.empty()
                .with("name", call.operand(0))
                .with("spec", VmCreate.described(call, operands.subList(1, operands.size())))
                .with("shared", call.arguments().has(SHARED));
        call.print(call.client().send(Request.post("templates").body(template)), added -> added.text("name") + "\n");
        return 0;
    }

    private static Document send(Invocation call, Request request) {
        return call.client().send(request.query("owner", call.arguments().text(OWNER)));
    }

    private static Table templates(List<Document> templates) {
        Table table = new Table().row("NAME", "OWNER", "SHARED", "CPUS", "MEMORY", "IMAGES");
        for (Document template : templates) {
            Document spec = template.object("spec");
            table.row(
                    template.text("name"),
                    template.text("owner"),
                    template.is("shared") ? "yes" : "no",
                    spec.find("cpus"),
                    Cells.size(spec, "memoryBytes"),
                    Cells.joined(
                            spec.list("disks", Document.class).stream()
                                    .flatMap(disk -> Stream.ofNullable(disk.find("image")))
                                    .toList(),
                            ", "));
        }
        return table;
    }
}
