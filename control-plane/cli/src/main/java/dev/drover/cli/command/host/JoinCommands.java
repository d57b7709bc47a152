package dev.drover.cli.command.host;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.host.InvitationSpec;
import java.util.List;

/** {@code drover host invite} and {@code revoke}, and {@code drover invitation}. */
public final class JoinCommands {
    private static final Option LIFETIME = Option.of("--lifetime", "DURATION", "How long it can be used (default: 1h)");
    private static final Option HOSTS = Option.of("--hosts", "N", "How many hosts may join with it (default: 1)");
    private static final Option SERVER =
            Option.of("--server", "URL,...", "The servers for them to dial (default: all that are live)");

    private JoinCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "host invite [NAME]",
                        "Print the command with which a host joins; with a name, it may replace that host's credential",
                        "--hosts 40 --lifetime 8h",
                        JoinCommands::invite,
                        LIFETIME,
                        HOSTS,
                        SERVER),
                Command.of(
                        "host revoke HOST...",
                        "End a host's credential and its link at once",
                        "node7",
                        JoinCommands::revoke),
                Command.of(
                        "invitation list",
                        "List the invitations with which a host can still join",
                        "",
                        JoinCommands::list),
                Command.of(
                        "invitation revoke ID...",
                        "End invitations; hosts that have joined stay",
                        "3",
                        JoinCommands::withdraw));
    }

    private static int invite(Invocation call) {
        List<String> names = call.arguments().operands();
        if (names.size() > 1) {
            throw Failure.usage("An invitation takes one name at most. For several hosts, give --hosts N and no name.");
        }
        Document spec = Document.empty()
                .with("host", names.isEmpty() ? null : names.get(0))
                .with("hosts", call.arguments().read(HOSTS, Values.whole(1, InvitationSpec.MOST_HOSTS)))
                .with("lifetimeSeconds", call.arguments().read(LIFETIME, Values::seconds))
                .with("servers", call.arguments().read(SERVER, text -> List.of(text.split(",", -1))));
        Document made = call.client().send(Request.post("invitations").body(spec));
        if (!call.json()) {
            call.terminal()
                    .note("Run this on "
                            + (made.has("host")
                                    ? made.text("host")
                                    : made.number("hosts") == 1 ? "the host" : "up to " + made.text("hosts") + " hosts")
                            + " before " + made.text("expiresAt") + ":");
        }
        call.print(
                made,
                invitation -> JoinToken.VARIABLE + "=" + invitation.text("token")
                        + " drover agent --data-dir /var/lib/drover\n");
        if (JoinToken.parse(made.text("token")).servers().stream().allMatch(url -> url.startsWith("http://"))) {
            call.terminal()
                    .note(
                            "The servers listen on loopback, so only an agent on their machine can join. For others, start them with --address.");
        }
        return 0;
    }

    private static int revoke(Invocation call) {
        return Each.run(
                call,
                name -> call.client()
                        .send(Request.post("hosts", name, "revoke"))
                        .with("name", name),
                host -> "The credential of " + host.text("name") + " is revoked\n");
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("invitations")), invitations -> {
            Table table = new Table().row("ID", "HOST", "JOINED", "BY", "EXPIRES");
            for (Document invitation : invitations) {
                table.row(
                        invitation.text("id"),
                        invitation.find("host"),
                        invitation.text("joined") + "/" + invitation.text("hosts"),
                        invitation.text("createdBy"),
                        invitation.text("expiresAt"));
            }
            return table;
        });
        return 0;
    }

    private static int withdraw(Invocation call) {
        return Each.run(
                call,
                id -> call.client().send(Request.delete("invitations", id)).with("id", id),
                invitation -> "Invitation " + invitation.text("id") + " is revoked\n");
    }
}
