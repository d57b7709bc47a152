package dev.drover.server.api.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.Json;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobView;
import dev.drover.server.api.read.StaleHosts;
import dev.drover.server.auth.Caller;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.journal.StoredForms;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Jobs as a list shows them, already in JSON. Tools list a long queue again and again while little of it changes, and reading and
 * writing each job afresh is nearly all that a list costs. The least lately used are dropped, for room or for age.
 */
public final class JobTexts implements Catalog.Renderer<JobTexts.Text> {
    private static final long MOST_BYTES = 64 << 20;
    private static final int OVERHEAD_BYTES = 400;
    private static final byte[] NO_STEPS = {};
    private static final long LONGEST_UNUSED_NANOS = Duration.ofMinutes(5).toNanos();

    private final Map<String, Kept> texts = new LinkedHashMap<>(1024, 0.75f, true);
    private final LongSupplier nanos;
    private long bytes;

    private record Kept(Text text, long usedAt) {}

    JobTexts(LongSupplier nanos) {
        this.nanos = nanos;
    }

    /**
     * Each form lacks its reason and its stale reason, which can change while the job does not, and its closing brace.
     *
     * @param waiting its shape, if it stands before the scheduler
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Text(
            long version,
            String owner,
            @Nullable PlacementRequest waiting,
            @Nullable String reason,
            StaleHosts.Location location,
            byte[] whole,
            byte[] bare,
            byte[] steps) {
        long size() {
            return (long) OVERHEAD_BYTES + whole.length + bare.length + steps.length;
        }
    }

    @Override
    public synchronized @Nullable Text remembered(String actor, long version) {
        Kept known = texts.computeIfPresent(actor, (same, kept) -> new Kept(kept.text(), nanos.getAsLong()));
        return known != null && known.text().version() == version ? known.text() : null;
    }

    @Override
    public Text render(String actor, long version, String state) {
        Text text = of(version, StoredForms.state(Address.parse(actor), state));
        remember(actor, text);
        return text;
    }

    static Text of(long version, State state) {
        JobView job = JobRoutes.view(state, null);
        PlacementRequest waiting = JobRoutes.waitingShape(state).orElse(null);
        return new Text(
                version,
                job.owner(),
                waiting,
                job.reason(),
                StaleHosts.Location.of(job),
                open(job.with(job.spec(), null)),
                open(job.with(job.spec().bare(), null)),
                job.steps() == null ? NO_STEPS : (",\"steps\":" + Json.write(job.steps())).getBytes(UTF_8));
    }

    private static byte[] open(JobView job) {
        byte[] json = Json.bytes(job);
        return Arrays.copyOf(json, json.length - 1);
    }

    synchronized void remember(String actor, Text text) {
        long now = nanos.getAsLong();
        Kept old = texts.put(actor, new Kept(text, now));
        bytes += text.size() - (old == null ? 0 : old.text().size());
        for (Iterator<Kept> byUse = texts.values().iterator(); byUse.hasNext(); byUse.remove()) {
            Kept oldest = byUse.next();
            if (bytes <= MOST_BYTES && now - oldest.usedAt() <= LONGEST_UNUSED_NANOS) {
                break;
            }
            bytes -= oldest.text().size();
        }
    }

    /** A page of them, each with no more than the caller may see. */
    static HttpResponse page(
            Page<Text> page,
            Caller caller,
            boolean brief,
            boolean withSteps,
            Map<PlacementRequest, String> whyWaiting,
            StaleHosts stale) {
        ByteArrayOutputStream json = new ByteArrayOutputStream(
                page.items().stream().mapToInt(job -> job.whole().length + 80).sum() + 100);
        Map<String, byte[]> reasons = new HashMap<>();
        PlacementRequest shape = null;
        String circumstance = null;
        json.writeBytes("{\"items\":[".getBytes(UTF_8));
        int first = json.size();
        for (Text job : page.items()) {
            if (json.size() > first) {
                json.write(',');
            }
            boolean own = caller.actsFor(job.owner());
            json.writeBytes(own && !brief ? job.whole() : job.bare());
            json.writeBytes(own && withSteps ? job.steps() : NO_STEPS);
            if (!Objects.equals(shape, job.waiting())) {
                shape = job.waiting();
                circumstance = shape == null ? null : whyWaiting.get(shape);
            }
            String reason = own ? Summary.reason(job.reason(), circumstance) : null;
            if (reason != null) {
                json.writeBytes(
                        reasons.computeIfAbsent(reason, words -> (",\"reason\":" + Json.write(words)).getBytes(UTF_8)));
            }
            String staleReason = stale.ofJob(job.location());
            if (staleReason != null) {
                json.writeBytes((",\"staleReason\":" + Json.write(staleReason)).getBytes(UTF_8));
            }
            json.write('}');
        }
        json.writeBytes(
                ("]" + (page.next() == null ? "" : ",\"next\":" + Json.write(page.next())) + "}\n").getBytes(UTF_8));
        return HttpResponse.create()
                .withEntity(ContentTypes.APPLICATION_JSON, ByteString.fromArrayUnsafe(json.toByteArray()));
    }
}
