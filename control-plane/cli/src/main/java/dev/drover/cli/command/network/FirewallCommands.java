package dev.drover.cli.command.network;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.api.network.FirewallRule;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** {@code drover firewall}. */
public final class FirewallCommands {
    private static final Option ALLOW = Option.of(
                    "--allow", "RULE", "Let this in, like tcp:22,443, udp:53@10.0.0.0/8 or icmp; may be repeated")
            .repeated();
    private static final Option NOTHING =
            Option.flag("--allow-nothing", "Let in only the answers to what a guest sends");
    private static final Option SHARED = Option.flag("--shared", "Let every user put cards behind it (operators only)");
    private static final Option OWNER =
            Option.of("--owner", "USER", "Whose it is (default: yours, or else the shared one)");

    private static final Duration TO_APPLY = Duration.ofSeconds(10);

    private FirewallCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "firewall create NAME",
                        "Say what may reach the VMs behind it, beside the answers to what they send",
                        "web --allow tcp:80,443 --allow tcp:22@10.0.0.0/8",
                        call -> {
                            Document spec = rules(call)
                                    .with("name", call.operand(0))
                                    .with("shared", call.arguments().has(SHARED));
                            call.print(
                                    call.client().send(Request.post("firewalls").body(spec)),
                                    firewall -> firewall.text("name") + "\n");
                            return 0;
                        },
                        ALLOW,
                        SHARED),
                Command.of("firewall list", "List your firewalls and those that are shared", "", call -> {
                    call.print(call.client().list(Request.get("firewalls")), FirewallCommands::firewalls);
                    return 0;
                }),
                Command.of(
                        "firewall show NAME...",
                        "Show firewalls",
                        "web",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.get("firewalls", name)),
                                firewall -> firewalls(List.of(firewall))),
                        OWNER),
                Command.of(
                        "firewall set NAME",
                        "Replace a firewall's rules, also under running VMs",
                        "web --allow tcp:443",
                        FirewallCommands::set,
                        ALLOW,
                        NOTHING,
                        OWNER),
                Command.of(
                        "firewall delete NAME...",
                        "Remove firewalls that no VM is behind",
                        "web",
                        call -> Each.run(
                                call,
                                name -> send(call, Request.delete("firewalls", name))
                                        .with("name", name),
                                gone -> "Firewall " + gone.text("name") + " is deleted\n"),
                        OWNER));
    }

    private static int set(Invocation call) {
        if (call.arguments().has(ALLOW) == call.arguments().has(NOTHING)) {
            throw Failure.usage("Give all the rules that it is to have with --allow, or else --allow-nothing.");
        }
        Document firewall =
                send(call, Request.post("firewalls", call.operand(0), "alter").body(rules(call)));
        for (Instant deadline = Instant.now().plus(TO_APPLY);
                firewall.number("outdatedVms") > 0 && Instant.now().isBefore(deadline); ) {
            Client.pause(Duration.ofMillis(200));
            firewall = send(call, Request.get("firewalls", call.operand(0)));
        }
        if (firewall.number("outdatedVms") > 0) {
            call.terminal()
                    .warn(firewall.text("outdatedVms")
                            + " VMs are busy or out of reach, and get the new rules as soon as they can.");
        }
        call.print(firewall, changed -> firewalls(List.of(changed)));
        return 0;
    }

    private static Document rules(Invocation call) {
        return Document.empty()
                .with(
                        "allow",
                        call.arguments()
                                .readAll(ALLOW, rule -> FirewallRule.parse(rule).toString()));
    }

    private static Document send(Invocation call, Request request) {
        return call.client().send(request.query("owner", call.arguments().text(OWNER)));
    }

    private static Table firewalls(List<Document> firewalls) {
        Table table = new Table().row("NAME", "OWNER", "SHARED", "VMS", "OUTDATED", "ALLOW");
        firewalls.forEach(firewall -> table.row(
                firewall.text("name"),
                firewall.text("owner"),
                firewall.is("shared") ? "yes" : "no",
                firewall.text("vms"),
                firewall.text("outdatedVms"),
                Cells.joined(firewall.list("allow", String.class), " ")));
        return table;
    }
}
