package dev.drover.cli.command.user;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Table;
import java.util.List;

/** {@code drover user}, {@code token} and {@code whoami}. */
public final class UserCommands {
    private static final Option ROLE = Option.of("--role", "ROLE", "viewer, user, operator or admin (default: user)");
    private static final Option ALLOW_ROOT =
            Option.flag("--allow-root", "Let the user be root, whose jobs run as root");
    private static final Option HOSTS = Option.of(
            "--hosts",
            "HOST,...",
            "The only hosts whose sockets give it a token, or '*' (at first: all, and for root none)");
    private static final Option SHUT_OUT =
            Option.flag("--shut-out", "List the Unix accounts that are shut out instead");
    private static final Option USER = Option.of("--user", "NAME", "Whose it is (default: yours)");
    private static final Option NOTE = Option.of("--note", "TEXT", "What it is for");
    private static final Option LIFETIME = Option.of("--lifetime", "DURATION", "How long it lasts (default: 90 days)");

    private UserCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "user add NAME",
                        "Add a user, named as their Unix account",
                        "ada --role operator",
                        UserCommands::add,
                        ROLE,
                        ALLOW_ROOT,
                        HOSTS),
                Command.of("user list", "List the users", "", UserCommands::list, SHUT_OUT),
                Command.of(
                        "user set-role NAME ROLE",
                        "Make a user a viewer, user, operator or admin",
                        "ada viewer",
                        UserCommands::setRole),
                Command.of(
                        "user delete NAME...",
                        "Remove users and their tokens, and shut them out; their work stays",
                        "ada",
                        call -> Each.delete(call, "users", "User")),
                Command.of(
                        "user shut-out NAME...",
                        "Give Unix accounts no token from any host, until they are added as users",
                        "guest",
                        UserCommands::shutOut),
                Command.of(
                        "token create",
                        "Make a token and print it, this once",
                        "--user ada --note laptop --lifetime 12h",
                        UserCommands::createToken,
                        USER,
                        NOTE,
                        LIFETIME),
                Command.of(
                        "token list",
                        "List your tokens, or everyone's if you are an admin",
                        "",
                        UserCommands::listTokens),
                Command.of(
                        "token revoke ID...",
                        "End tokens at once, and those that were made with them",
                        "7",
                        UserCommands::revoke),
                Command.of(
                        "keys rotate",
                        "Replace the cluster's keys, as after the leak of a dump; no work is disturbed",
                        "",
                        UserCommands::rotateKeys),
                Command.of("whoami", "Show your name and role", "", call -> print(call, Request.get("whoami"))));
    }

    private static int add(Invocation call) {
        Document spec = Document.empty()
                .with("name", call.operand(0))
                .with("role", call.arguments().text(ROLE))
                .with("allowRoot", call.arguments().has(ALLOW_ROOT))
                .with("hosts", call.arguments().read(HOSTS, Values::names));
        return print(call, Request.post("users").body(spec));
    }

    private static int rotateKeys(Invocation call) {
        call.print(
                call.client().send(Request.post("keys", "rotate")),
                done ->
                        "The keys are replaced. Agents follow by themselves; give other clients the new server/ca.pem\n");
        return 0;
    }

    private static int setRole(Invocation call) {
        return print(
                call,
                Request.post("users", call.operand(0), "set-role")
                        .body(Document.empty().with("role", call.operand(1))));
    }

    private static int print(Invocation call, Request request) {
        call.print(
                call.client().send(request),
                user -> new Table().row(user.text("name") + " has the role " + user.text("role")));
        return 0;
    }

    private static int shutOut(Invocation call) {
        return Each.run(
                call,
                name -> call.client()
                        .send(Request.post("users", name, "shut-out"))
                        .with("name", name),
                account -> "The Unix account " + account.text("name") + " gets no token from any host\n");
    }

    private static int listShutOut(Invocation call) {
        call.print(call.client().list(Request.get("shut-out")), accounts -> {
            Table table = new Table().row("NAME", "FOR");
            accounts.forEach(account -> table.row(account.text("name"), Cells.age(account, "since")));
            return table;
        });
        return 0;
    }

    private static int list(Invocation call) {
        if (call.arguments().has(SHUT_OUT)) {
            return listShutOut(call);
        }
        call.print(call.client().list(Request.get("users")), users -> {
            Table table = new Table().row("NAME", "ROLE", "AGE", "HOSTS");
            users.forEach(user -> table.row(
                    user.text("name"),
                    user.text("role"),
                    Cells.age(user, "addedAt"),
                    Cells.names(user, "hosts", "all", "none")));
            return table;
        });
        return 0;
    }

    private static int createToken(Invocation call) {
        Document spec = Document.empty()
                .with("user", call.arguments().text(USER))
                .with("note", call.arguments().text(NOTE))
                .with("lifetimeSeconds", call.arguments().read(LIFETIME, Values::seconds));
        call.print(call.client().send(Request.post("tokens").body(spec)), token -> token.text("token") + "\n");
        return 0;
    }

    private static int listTokens(Invocation call) {
        call.print(call.client().list(Request.get("tokens")), tokens -> {
            Table table = new Table().row("ID", "USER", "AGE", "EXPIRES", "NOTE");
            for (Document token : tokens) {
                table.row(
                        token.text("id"),
                        token.text("user"),
                        Cells.age(token, "createdAt"),
                        token.has("expiresAt") ? token.text("expiresAt") : "never",
                        token.find("note"));
            }
            return table;
        });
        return 0;
    }

    private static int revoke(Invocation call) {
        return Each.run(
                call,
                id -> call.client().send(Request.delete("tokens", id)).with("id", id),
                token -> "Token " + token.text("id") + " is revoked\n");
    }
}
