package dev.drover.agent.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.agent.work.Programs;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.SocketAnswer;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserSpec;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks a server, on this host's word, for a token for one of its Unix accounts. */
public final class Vouching {
    private final ControlPlane server;
    private final Path supervisor;
    /** A name service can hang. The socket lets only a bounded number of accounts in at once. */
    private final Executor lookUps = Executors.newCachedThreadPool(Threads.named("account"));

    private final Caller caller;
    /** The one that answered last comes first, both here and for the CLI. */
    private volatile List<URI> urls;

    public Vouching(ControlPlane server, Path supervisor) {
        this.server = server;
        this.supervisor = supervisor;
        caller = new Caller(server.trust());
        List<URI> spread = new ArrayList<>(server.urls());
        Collections.shuffle(spread);
        urls = List.copyOf(spread);
    }

    /** Returns at once, and never fails: a refusal is an answer too. */
    public CompletableFuture<SocketAnswer> vouchFor(String account) {
        if (!UserSpec.isAccount(account)) {
            return completedFuture(refusal(
                    403,
                    "The Unix account '" + Checks.shortened(account)
                            + "' has no name that a user can have. Use a token, or an account with a plain name."));
        }
        try {
            String authorization = server.authorization();
            return CompletableFuture.supplyAsync(() -> isOrdinary(account), lookUps)
                    .thenCompose(ordinary -> ask(
                            urls,
                            0,
                            AgentProtocol.vouchPath(server.host(), account) + (ordinary ? "" : "?ordinary=false"),
                            authorization));
        } catch (IOException e) {
            return completedFuture(
                    refusal(403, "This host's agent cannot read its credential. Ask an operator to read its log."));
        }
    }

    /** Neither a system account, nor one that has expired. One that cannot be looked up is not. */
    private boolean isOrdinary(String account) {
        try {
            return Programs.run(List.of(supervisor.toString(), "account", account), Duration.ofSeconds(10))
                            .exitCode()
                    == 0;
        } catch (IOException | InterruptedException e) {
            return false;
        }
    }

    private @Nullable String authority() {
        return server.pinned() == null ? null : server.pinned().pem();
    }

    private CompletableFuture<SocketAnswer> ask(List<URI> order, int turn, String path, String authorization) {
        URI url = order.get(turn);
        return caller.call("POST", url, path, authorization, "").thenCompose(outcome -> {
            if (outcome.succeeded() || outcome.refused()) {
                urls = Stream.concat(order.stream().skip(turn), order.stream().limit(turn))
                        .toList();
                return completedFuture(answer(outcome));
            }
            return turn + 1 < order.size()
                    ? ask(order, turn + 1, path, authorization)
                    : completedFuture(refusal(
                            503,
                            "This host's agent got no token from " + joined(order) + ". " + outcome.text()
                                    + " Try again when a server is up."));
        });
    }

    private SocketAnswer answer(Caller.Outcome outcome) {
        if (outcome.succeeded()) {
            return new SocketAnswer(
                    joined(urls),
                    authority(),
                    Caller.field(outcome.text(), "token").orElse(""),
                    null,
                    null);
        }
        return refusal(
                outcome.status(),
                outcome.status() == 401 ? "This host cannot vouch for you: " + server.whyRefused() : outcome.text());
    }

    /** It still says where the cluster is, for a caller who has a token of their own. */
    public SocketAnswer refusal(int status, String detail) {
        return new SocketAnswer(joined(urls), authority(), null, status, detail);
    }

    private static String joined(List<URI> urls) {
        return urls.stream().map(URI::toString).collect(Collectors.joining(","));
    }
}
