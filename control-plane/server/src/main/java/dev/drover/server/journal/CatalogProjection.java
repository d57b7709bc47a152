package dev.drover.server.journal;

import dev.drover.persistence.catalog.Entry;
import dev.drover.persistence.catalog.FeedEvent;
import dev.drover.persistence.catalog.Listed;
import dev.drover.persistence.catalog.Projection;
import dev.drover.persistence.catalog.Spent;
import dev.drover.protocol.Json;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Charge;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Owned;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobId;
import dev.drover.server.job.JobOrArray;
import dev.drover.server.vm.Vm;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Derives the catalog's rows and the feed with the actors' own {@code evolve}. */
public final class CatalogProjection implements Projection<State> {

    /** An array's members have a list of their own. */
    public static String listingOfMembers(String arrayId) {
        return "job/" + arrayId;
    }

    @Override
    public State restore(String actor, @Nullable String stored) {
        Address address = Address.parse(actor);
        return stored == null ? EntityKind.of(address).emptyState(address.id()) : StoredForms.state(address, stored);
    }

    @Override
    public Step<State> evolve(State before, String manifest, String json) {
        Event event = (Event) StoredForms.read(manifest, json);
        State after = before.evolve(event);
        Charge charge = before.charge(event);
        List<Spent> spent = charge == null ? List.of() : Days.of(charge);
        if (!event.isNews()) {
            return new Step<>(after, event.at(), null, spent);
        }
        Summary now = after.summary();
        return new Step<>(
                after,
                event.at(),
                new FeedEvent(
                        now.kind(),
                        now.id(),
                        StoredForms.typeOf(event),
                        event.at(),
                        now.status(),
                        now.host(),
                        event.why() == null ? now.reason() : event.why(),
                        StoredForms.authorOf(json)),
                spent);
    }

    @Override
    public Listed listed(String actor, State state) {
        Summary summary = state.summary();
        String listing = summary.kind();
        String sortKey = summary.id();
        if (state instanceof Job || state instanceof JobArray || state instanceof Vm) {
            JobId id = JobId.parse(summary.id());
            listing = id.index() == null ? listing : listingOfMembers(id.number());
            sortKey = sortKey(id.index() == null ? id.number() : id.index().toString());
        }
        List<Command> forScheduler = state.pending().stream()
                .filter(PendingMessage::isForScheduler)
                .map(message -> message.mail().command())
                .toList();
        // A job's state can take a megabyte, so its one demand is kept apart.
        boolean demands = !forScheduler.isEmpty() && (state instanceof Job || state instanceof Vm);
        Entry entry = new Entry(
                actor,
                listing,
                sortKey,
                summary.name(),
                summary.status(),
                summary.host(),
                state instanceof Owned work ? work.owner() : null,
                state instanceof JobOrArray job ? job.spec().queueName() : null,
                state instanceof JobOrArray job ? job.finishedAt() : null,
                state.needsWakingAfterFailover() || (!forScheduler.isEmpty() && !demands),
                StoredForms.write(state));
        return new Listed(
                entry,
                demands ? Json.write(forScheduler.get(0)) : null,
                state.staysInMemory() ? null : state.alarm(),
                state instanceof Owned work ? work.payer().account() : null,
                state instanceof JobOrArray job ? job.submittedAt() : null,
                state instanceof JobArray array && array.backlog() > 0 ? array.backlog() : null);
    }

    /** Of an id or an index. */
    public static String sortKey(String number) {
        return "0".repeat(18 - number.length()) + number;
    }
}
