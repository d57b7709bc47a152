package dev.drover.server.api.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.catalog.Spent;
import dev.drover.persistence.catalog.Totals;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.scheduler.UsageTotalView;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Charge;
import dev.drover.server.journal.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code /v1/usage}: the totals of the attempts that have ended, and what is running as far as it has got. */
public final class UsageRoutes implements Resource {
    private static final List<String> DIMENSIONS = List.of("user", "account", "queue", "kind", "day", "month");
    private static final int MOST_ROWS = 200_000;
    private static final double HOUR = 3600;

    private final Totals totals;
    private final HostRoutes hosts;
    private final Telemetry telemetry;
    private final SiteRules site;

    public UsageRoutes(Totals totals, HostRoutes hosts, Telemetry telemetry, SiteRules site) {
        this.site = site;
        this.totals = totals;
        this.hosts = hosts;
        this.telemetry = telemetry;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("usage", "GET /v1/usage", Access.VIEWER)
                .summary("What jobs and VMs were given and used")
                .query(
                        Parameter.BY,
                        Parameter.FROM,
                        Parameter.TO,
                        Parameter.USER,
                        Parameter.ACCOUNT,
                        Parameter.LIMIT,
                        Parameter.CURSOR)
                .gives(200, Body.page(UsageTotalView.class))
                .to(call -> site.read().thenCompose(rules -> report(call, rules))));
    }

    CompletableFuture<Page<UsageTotalView>> report(Call call, SchedulingRules rules) {
        List<String> by =
                List.of(requireNonNullElse(call.text(Parameter.BY), "user").split(",", -1));
        if (!DIMENSIONS.containsAll(by)) {
            throw Refusal.invalid(
                            "by cannot be '" + Checks.shortened(String.join(",", by)) + "'.",
                            "Give some of: " + String.join(", ", DIMENSIONS) + ".")
                    .exception();
        }
        LocalDate first = call.day(Parameter.FROM, LocalDate.EPOCH);
        LocalDate last = call.day(Parameter.TO, LocalDate.of(9999, 12, 31));
        String user = call.text(Parameter.USER);
        String account = call.text(Parameter.ACCOUNT);
        Set<String> accounts = account == null ? Set.of() : Set.copyOf(rules.withThoseBelow(account));
        String after = call.after(".+");
        NavigableMap<String, UsageTotalView> rows = new TreeMap<>();
        Consumer<Spent> add = spent -> {
            if ((user == null || user.equals(spent.owner()))
                    && (account == null || accounts.contains(spent.account()))
                    && !spent.day().isBefore(first)
                    && !spent.day().isAfter(last)) {
                UsageTotalView row = row(spent, by, rules);
                rows.merge(key(row), row, UsageRoutes::sum);
                if (rows.size() > MOST_ROWS) {
                    throw Refusal.invalid(
                                    "The report has over " + MOST_ROWS + " rows.",
                                    "Ask for a shorter period, or by fewer things.")
                            .exception();
                }
            }
        };
        return running()
                .thenCompose(open -> totals.read(first, last, add).thenRun(() -> open.forEach(add)))
                .thenApply(all -> Pages.of(call, rows.tailMap(after, false).values().stream(), UsageRoutes::key));
    }

    /** Reading the hosts also brings the catalog, and with it the totals, up to date. */
    private CompletableFuture<List<Spent>> running() {
        return hosts.known()
                .thenCompose(all -> telemetry.of(all.stream()).thenApply(lastHeard -> {
                    Instant now = Instant.now();
                    return all.stream()
                            .flatMap(host -> host.capacity().occupants().stream()
                                    .flatMap(occupant -> {
                                        LoadSample.SlotUse use =
                                                lastHeard.apply(host).use(occupant.claim());
                                        return Days.of(new Charge(
                                                        occupant.shape().payer(),
                                                        occupant.shape().queue(),
                                                        occupant.shape().needs(),
                                                        occupant.since(),
                                                        now,
                                                        use == null ? 0 : use.cpuSeconds()))
                                                .stream();
                                    }))
                            .toList();
                }));
    }

    private static UsageTotalView row(Spent spent, List<String> by, SchedulingRules rules) {
        String day = spent.day().toString();
        return new UsageTotalView(
                by.contains("day") ? day : by.contains("month") ? day.substring(0, 7) : null,
                by.contains("user") ? spent.owner() : null,
                by.contains("queue") ? spent.queue() : null,
                by.contains("kind") ? (spent.queue().isEmpty() ? "vm" : "job") : null,
                spent.allocatedCpuSeconds() / HOUR,
                spent.usedCpuSeconds() / HOUR,
                spent.memoryGibSeconds() / HOUR,
                spent.gpuSeconds() / HOUR,
                by.contains("account") ? spent.account() : null,
                rules.weigh(spent.allocatedCpuSeconds(), spent.memoryGibSeconds(), spent.gpuSeconds()) / HOUR);
    }

    private static String key(UsageTotalView row) {
        return Stream.of(row.period(), row.account(), row.user(), row.kind(), row.queue())
                .map(part -> requireNonNullElse(part, ""))
                .collect(Collectors.joining(" "));
    }

    private static UsageTotalView sum(UsageTotalView one, UsageTotalView other) {
        return new UsageTotalView(
                one.period(),
                one.user(),
                one.queue(),
                one.kind(),
                one.allocatedCpuHours() + other.allocatedCpuHours(),
                one.usedCpuHours() + other.usedCpuHours(),
                one.memoryGibHours() + other.memoryGibHours(),
                one.gpuHours() + other.gpuHours(),
                one.account(),
                one.billedHours() + other.billedHours());
    }
}
