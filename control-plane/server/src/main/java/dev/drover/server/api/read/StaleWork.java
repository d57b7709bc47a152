package dev.drover.server.api.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobView;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.job.JobTexts;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.host.Staleness;
import dev.drover.server.runtime.EntityRouter;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a job or a VM its {@code staleReason}. Every handler's result passes through here, so that no route can forget it.
 * {@link JobTexts} does the same for its lists.
 */
public final class StaleWork {
    /** The answer to a change that has been made must not fail, or wait long, for want of this. */
    private static final long PATIENCE_SECONDS = 2;

    private final Lists lists;
    private final Catalog catalog;
    private final Telemetry telemetry;
    private final EntityRouter entities;

    public StaleWork(Lists lists, Catalog catalog, Telemetry telemetry, EntityRouter entities) {
        this.lists = lists;
        this.catalog = catalog;
        this.telemetry = telemetry;
        this.entities = entities;
    }

    public CompletableFuture<@Nullable Object> marked(@Nullable Object result) {
        if (result instanceof JobView job) {
            return why(StaleHosts.Location.of(job)).thenApply(job::withStaleReason);
        } else if (result instanceof VmView vm && hostOf(vm) != null) {
            return why(requireNonNull(hostOf(vm)), Staleness::ofVm).thenApply(vm::withStaleReason);
        } else if (result instanceof Page<?> page
                && !page.items().isEmpty()
                && page.items().get(0) instanceof VmView) {
            return marked(Pages.map(page, VmView.class::cast));
        }
        return completedFuture(result);
    }

    private CompletableFuture<@Nullable Object> marked(Page<VmView> page) {
        Set<String> hosts = page.items().stream()
                .flatMap(vm -> Stream.ofNullable(hostOf(vm)))
                .map(host -> Address.host(host).toString())
                .collect(Collectors.toSet());
        return catalog.of(hosts).thenCombine(lists.damagedHosts(), (entries, damaged) -> {
            Map<String, @Nullable String> stale = new HashMap<>();
            damaged.forEach(host -> stale.put(host, Staleness.damaged(host)));
            Lists.states(entries).stream()
                    .map(Host.class::cast)
                    .forEach(host -> stale.put(host.name(), Staleness.ofVm(host)));
            return Pages.map(page, vm -> vm.withStaleReason(stale.get(hostOf(vm))));
        });
    }

    /** A stopped VM names the host that it last ran on, and its state does not rest on that. */
    private static @Nullable String hostOf(VmView vm) {
        return vm.slot() == null ? null : vm.host();
    }

    private CompletableFuture<@Nullable String> why(StaleHosts.Location job) {
        CompletableFuture<@Nullable String> why = job.array() == null
                ? completedFuture(null)
                : patiently(StaleHosts.read(lists).thenApply(stale -> stale.ofJob(job)));
        for (String host : job.hosts()) {
            why = either(why, why(host, Staleness::of));
        }
        return why;
    }

    /** The link knows of a silence some seconds before the host is suspect. */
    private CompletableFuture<@Nullable String> why(String host, Function<Host, @Nullable String> rule) {
        return either(
                patiently(entities.read(Address.host(host))
                        .thenApply(state -> state instanceof Host known ? rule.apply(known) : null)),
                telemetry.isSilent(host).thenApply(silent -> silent ? Staleness.silent(host) : null));
    }

    private static CompletableFuture<@Nullable String> patiently(CompletableFuture<@Nullable String> why) {
        return why.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).exceptionally(failure -> null);
    }

    private static CompletableFuture<@Nullable String> either(
            CompletableFuture<@Nullable String> first, CompletableFuture<@Nullable String> second) {
        return first.thenCombine(second, (one, other) -> one != null ? one : other);
    }
}
