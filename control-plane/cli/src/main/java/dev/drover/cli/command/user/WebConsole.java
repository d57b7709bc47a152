package dev.drover.cli.command.user;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import java.util.List;
import java.util.stream.Stream;

/** {@code drover console}. */
public final class WebConsole {
    private WebConsole() {}

    public static Command command() {
        return Command.of("console", "Print a link that signs you in to the web console, once", "", WebConsole::run);
    }

    private static int run(Invocation call) {
        Endpoint cluster = Endpoint.find(call.environment());
        Document login = new Client(cluster, call.terminal()).send(Request.post("logins"));
        // Any server takes the secret. It is in the fragment, which a browser sends to no server or proxy.
        List<String> links = Stream.of(cluster.url().split(",", -1))
                .map(server -> server + "/#login=" + login.text("token"))
                .toList();
        call.print(
                Document.empty().with("urls", links).with("expiresAt", login.text("expiresAt")),
                unused -> String.join("\n", links) + "\n");
        call.terminal()
                .note("Open " + (links.size() == 1 ? "it" : "one of them")
                        + " within 5 minutes. It works once, for whoever has it.");
        return 0;
    }
}
