package dev.drover.server.routes;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.PolicySpec;
import dev.drover.protocol.api.PolicyView;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.Host;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import dev.drover.server.http.Responses;
import dev.drover.server.policy.PolicyBook;
import dev.drover.server.policy.PolicyReader;
import dev.drover.server.policy.Targets;
import dev.drover.server.runtime.EntityRouter;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** {@code /v1/policies}. */
final class PolicyRoutes {
    private static final int HOSTS_AT_ONCE = 500;

    private final Lists lists;
    private final EntityRouter post;

    /** Checking a policy compiles its patterns, which can take seconds, so it stays off the actors' threads. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new ArrayBlockingQueue<>(100), task -> new Thread(task, "policies"));

    PolicyRoutes(Lists lists, EntityRouter post) {
        this.lists = lists;
        this.post = post;
    }

    CompletableFuture<Page<PolicyView>> list(Call call) {
        String after = call.after("[A-Za-z0-9._:=-]+");
        int limit = call.limit();
        return book(new Command.Read())
                .thenApply(book -> Pages.of(
                        book.views().values().stream()
                                .filter(view -> view.target().compareTo(after) > 0)
                                .toList(),
                        limit,
                        PolicyView::target));
    }

    CompletableFuture<PolicyView> show(Call call) {
        String target = Targets.checked(call.path("target"));
        return book(new Command.Read()).thenApply(book -> view(book, target));
    }

    CompletableFuture<PolicyView> put(Call call) {
        String target = Targets.checked(call.path("target"));
        PolicySpec spec = call.body(PolicySpec.class);
        return CompletableFuture.supplyAsync(() -> PolicyReader.read(spec), reader)
                .thenCompose(policy -> book(call.signed(new PolicyBook.Put(
                        target, PolicyReader.preset(spec), policy, call.caller().name()))))
                .thenCompose(book -> announce(book, "").thenApply(done -> view(book, target)));
    }

    CompletableFuture<Void> delete(Call call) {
        return show(call)
                .thenCompose(view -> book(call.signed(new PolicyBook.Remove(view.target()))))
                .thenCompose(book -> announce(book, ""));
    }

    /** The scheduler would have each host told within seconds; telling them means that it is in force by the answer. */
    private CompletableFuture<Void> announce(PolicyBook book, String after) {
        return lists.fresh(catalog -> catalog.list(Filter.all(HostRoutes.KIND), after, HOSTS_AT_ONCE))
                .thenCompose(slice -> CompletableFuture.allOf(Lists.states(slice.entries()).stream()
                                .map(Host.class::cast)
                                .map(host -> post.command(
                                        Address.host(host.name()),
                                        book.adoption(
                                                host.name(), host.ownership().labels())))
                                .toArray(CompletableFuture<?>[]::new))
                        .thenCompose(done ->
                                slice.more() ? announce(book, slice.last().sortKey()) : completedFuture(null)));
    }

    private CompletableFuture<PolicyBook> book(Command command) {
        return post.command(Address.POLICIES, command).thenApply(PolicyBook.class::cast);
    }

    private static PolicyView view(PolicyBook book, String target) {
        return Optional.ofNullable(book.views().get(target))
                .orElseThrow(() -> Responses.notFound("policy for", target, "See drover policy list."));
    }
}
