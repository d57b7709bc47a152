package dev.drover.server.api.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.job.JobView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Reasons;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.StaleHosts;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.State;
import dev.drover.server.job.JobArray;
import dev.drover.server.journal.CatalogProjection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** {@code GET /v1/jobs}. */
public final class JobLists implements Resource {
    private final JobRoutes jobs;
    private final Reasons reasons;
    private final Lists lists;
    private final SiteRules rules;
    private final JobTexts texts = new JobTexts(System::nanoTime);

    public JobLists(JobRoutes jobs, Reasons reasons, Lists lists, SiteRules rules) {
        this.rules = rules;
        this.jobs = jobs;
        this.reasons = reasons;
        this.lists = lists;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("listJobs", "GET /v1/jobs", Access.VIEWER)
                .summary("List jobs")
                .query(
                        Parameter.LIMIT,
                        Parameter.CURSOR,
                        Parameter.ORDER,
                        Parameter.STATE,
                        Parameter.NAME,
                        Parameter.NAME_CONTAINS,
                        Parameter.HOST,
                        Parameter.OWNER,
                        Parameter.QUEUE,
                        Parameter.ACCOUNT,
                        Parameter.SINCE,
                        Parameter.UNTIL,
                        Parameter.FINISHED_WITHIN,
                        Parameter.ARRAY,
                        Parameter.UNPLACED,
                        Parameter.BRIEF,
                        Parameter.STEPS)
                .gives(200, Body.page(JobView.class))
                .to(this::list));
    }

    CompletableFuture<HttpResponse> list(Call call) {
        String array = call.text(Parameter.ARRAY);
        boolean brief = call.flag(Parameter.BRIEF, false);
        CompletableFuture<Page<JobTexts.Text>> found = array == null
                ? rules.chargedAsAsked(call, filter(call, JobRoutes.KIND)).thenCompose(filter -> page(call, filter))
                : jobs.find(call, array)
                        .thenCompose(parent -> rules.chargedAsAsked(
                                        call,
                                        filter(
                                                call,
                                                CatalogProjection.listingOfMembers(
                                                        parent.summary().id())))
                                .thenCompose(filter -> members(call, parent, filter)));
        return found.thenCompose(page -> reasons.whyWaiting(shapes(page.items()).stream())
                .thenCombine(
                        page.items().stream().allMatch(job -> job.location().equals(StaleHosts.Location.NOWHERE))
                                ? completedFuture(StaleHosts.NONE)
                                : StaleHosts.readAfterList(lists),
                        (why, stale) -> JobTexts.page(
                                page, call.caller(), brief, call.flag(Parameter.STEPS, false), why, stale)));
    }

    /** Neighbours are mostly alike, and are compared more cheaply than they are hashed. */
    private static List<PlacementRequest> shapes(List<JobTexts.Text> jobs) {
        List<PlacementRequest> shapes = new ArrayList<>();
        for (JobTexts.Text job : jobs) {
            if (job.waiting() != null && (shapes.isEmpty() || !job.waiting().equals(shapes.get(shapes.size() - 1)))) {
                shapes.add(job.waiting());
            }
        }
        return shapes;
    }

    private CompletableFuture<Page<JobTexts.Text>> page(Call call, Filter filter) {
        String after = call.after(Lists.SORT_KEY);
        int limit = call.limit();
        return lists.fresh(catalog -> catalog.render(filter, after, limit, texts)
                        .thenApply(page -> {
                            call.holdAnswer(page.items().stream()
                                    .mapToLong(JobTexts.Text::size)
                                    .sum());
                            return page;
                        }))
                .thenApply(page ->
                        new Page<>(page.items(), page.lastSortKey() == null ? null : Call.cursor(page.lastSortKey())));
    }

    private static Filter filter(Call call, String listing) {
        List<String> asked = call.states(JobState.values());
        long seconds = call.number(Parameter.FINISHED_WITHIN, -1, 0, Integer.MAX_VALUE);
        Filter filter = new Filter(
                        listing,
                        seconds < 0 ? asked : among(JobRoutes.LIVE, asked),
                        call.text(Parameter.NAME),
                        call.text(Parameter.HOST))
                .withInName(call.text(Parameter.NAME_CONTAINS))
                .ownedBy(call.text(Parameter.OWNER))
                .inQueue(call.text(Parameter.QUEUE))
                .between(call.time(Parameter.SINCE), call.time(Parameter.UNTIL));
        return Lists.ordered(
                call, seconds < 0 ? filter : filter.or(new Filter.Recent(among(JobRoutes.FINAL, asked), seconds)));
    }

    private static List<String> among(List<String> states, List<String> asked) {
        return states.stream()
                .filter(state -> asked.isEmpty() || asked.contains(state))
                .toList();
    }

    private CompletableFuture<Page<JobTexts.Text>> members(Call call, State parent, Filter filter) {
        if (!call.flag(Parameter.UNPLACED, false) || !(parent instanceof JobArray array)) {
            return page(call, filter);
        }
        if (filter.descending()) {
            throw Refusal.invalid("Unplaced members are listed only by rising index.", "Leave order or unplaced out.")
                    .exception();
        }
        String after = call.after("\\d{1,9}");
        int first = after.isEmpty() ? 0 : Integer.parseInt(after) + 1;
        int limit = call.limit();
        // The array was read first, so any member that it knows to have run is in the catalog.
        return lists.fresh(catalog -> catalog.list(
                        Filter.all(filter.listing()), first == 0 ? "" : CatalogProjection.sortKey(after), limit))
                .thenApply(placed -> MemberPages.of(array, placed, filter, first, limit));
    }

    /** From the catalog, since the scheduler has not heard of jobs that are held or wait for others. */
    public CompletableFuture<Boolean> anyLiveIn(String queue) {
        return lists.fresh(catalog ->
                        catalog.list(new Filter(JobRoutes.KIND, JobRoutes.LIVE, null, null).inQueue(queue), "", 1))
                .thenApply(found -> !found.entries().isEmpty());
    }
}
