package dev.drover.persistence.catalog;

import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The part of the catalog from which the scheduler recovers. A simulation has one in memory. */
public interface Unfinished {
    /** The start of the names of those that are woken without their state being read, as a regular expression. */
    String WOKEN_UNREAD = "^(job|vm|slot|membership)[|]";

    enum Part {
        /** Those that are {@link Entry#needsWaking}. One that may have news for the scheduler comes with its state. */
        ENTITIES,
        /** What each waiting job or VM asks for. */
        DEMAND,
        /** The same for those with long expressions. */
        LONG_DEMAND
    }

    /** The bytes are those of the entity's state. */
    record Row(String actor, @Nullable String json, int bytes) {}

    /** The first of those whose deadline has come, and the earliest deadline of all. */
    record Due(List<Row> rows, @Nullable Instant earliest) {}

    /** Completes once the catalog holds every write that was acknowledged before the call. */
    CompletableFuture<Void> fresh();

    /** A page, by name. The last is empty. */
    CompletableFuture<List<Row>> read(Part part, String afterActor);

    CompletableFuture<Due> due(Instant by);

    CompletableFuture<List<Spent>> usage(LocalDate first, LocalDate last);

    /** By month, each dated on its first day. */
    CompletableFuture<List<Spent>> spentByAccounts();

    void setAside(String actor, String why);
}
