package dev.drover.server.api.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.server.api.http.Call;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.journal.StoredForms;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists an array's members by index, with a stand-in for each that has no row. */
final class MemberPages {
    private static final int MOST_LOOKED_AT = 10_000;

    private MemberPages() {}

    /** The slice has the rows from the first index on. Each stand-in repeats the array's spec, so the page ends at a size too. */
    static Page<JobTexts.Text> of(JobArray array, Catalog.Slice slice, Filter filter, int first, int limit) {
        Map<Integer, State> placed = slice.entries().stream()
                .collect(Collectors.toMap(entry -> Integer.valueOf(entry.sortKey()), StoredForms::state));
        int lastKnown = slice.more() ? Integer.parseInt(slice.last().sortKey()) : Integer.MAX_VALUE;
        ArrayIndices indices = requireNonNull(array.spec().array()).indices();
        List<JobTexts.Text> shown = new ArrayList<>();
        long bytes = 0;
        int end = first;
        for (int index : indices.from(first)
                .takeWhile(next -> next <= lastKnown)
                .limit(MOST_LOOKED_AT)
                .toArray()) {
            if (bytes >= Catalog.MOST_BYTES || shown.size() == limit) {
                break;
            }
            end = index;
            Job member = (Job) requireNonNullElseGet(placed.get(index), () -> array.standIn(index));
            if (passes(filter, member)) {
                JobTexts.Text text = JobTexts.of(0, member);
                shown.add(text);
                bytes += text.whole().length;
            }
        }
        return new Page<>(
                shown, indices.from(end + 1).findFirst().isPresent() ? Call.cursor(Integer.toString(end)) : null);
    }

    private static boolean passes(Filter filter, Job job) {
        Summary summary = job.summary();
        Filter.Recent recent = filter.recent();
        Instant finished = job.finishedAt();
        boolean inState = recent == null
                ? filter.statuses().isEmpty() || filter.statuses().contains(summary.status())
                : finished == null
                        ? filter.statuses().contains(summary.status())
                        : recent.statuses().contains(summary.status())
                                && finished.plusSeconds(recent.seconds()).isAfter(Instant.now());
        return inState
                && is(filter.name(), summary.name())
                && (filter.nameContains() == null
                        || requireNonNullElse(summary.name(), "")
                                .toLowerCase(Locale.ROOT)
                                .contains(filter.nameContains().toLowerCase(Locale.ROOT)))
                && is(filter.host(), summary.host())
                && is(filter.owner(), job.owner())
                && is(filter.queue(), job.spec().queueName())
                && (filter.accounts() == null
                        || filter.accounts()
                                .contains(requireNonNullElse(job.payer().account(), "")))
                && (filter.since() == null || finished == null || !finished.isBefore(filter.since()))
                && (filter.until() == null || job.submittedAt().isBefore(filter.until()));
    }

    private static boolean is(@Nullable String wanted, @Nullable String value) {
        return wanted == null || wanted.equals(value);
    }
}
