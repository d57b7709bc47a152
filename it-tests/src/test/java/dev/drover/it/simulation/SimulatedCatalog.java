package dev.drover.it.simulation;

import dev.drover.persistence.catalog.Listed;
import dev.drover.persistence.catalog.Spent;
import dev.drover.persistence.catalog.Unfinished;
import dev.drover.server.entity.Address;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The real projection of what the entities have stored. */
record SimulatedCatalog(Map<Address, SimulatedEntity> entities) implements Unfinished {
    private Stream<Listed> rows() {
        return entities.values().stream()
                .filter(entity -> !entity.journal.isEmpty())
                .map(SimulatedEntity::listed)
                .sorted(Comparator.comparing(row -> row.entry().actor()));
    }

    @Override
    public CompletableFuture<Void> fresh() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<List<Row>> read(Part part, String afterActor) {
        return CompletableFuture.completedFuture(rows().filter(
                        row -> row.entry().actor().compareTo(afterActor) > 0)
                .filter(row ->
                        part == Part.ENTITIES ? row.entry().needsWaking() : part == Part.DEMAND && row.demand() != null)
                .limit(10)
                .map(row ->
                        new Row(row.entry().actor(), part == Part.DEMAND ? row.demand() : stateIfRead(row.entry()), 0))
                .toList());
    }

    private static String stateIfRead(dev.drover.persistence.catalog.Entry entry) {
        return entry.actor().matches(WOKEN_UNREAD + ".*") ? null : entry.state();
    }

    @Override
    public CompletableFuture<Due> due(Instant by) {
        List<Listed> timed = rows().filter(row -> row.due() != null).toList();
        return CompletableFuture.completedFuture(new Due(
                timed.stream()
                        .filter(row -> !row.due().isAfter(by))
                        .map(row -> new Row(row.entry().actor(), null, 0))
                        .toList(),
                timed.stream().map(Listed::due).min(Comparator.naturalOrder()).orElse(null)));
    }

    @Override
    public CompletableFuture<List<Spent>> usage(LocalDate first, LocalDate last) {
        return CompletableFuture.completedFuture(List.of());
    }

    @Override
    public CompletableFuture<List<Spent>> spentByAccounts() {
        return CompletableFuture.completedFuture(List.of());
    }

    @Override
    public void setAside(String actor, String why) {
        throw new AssertionError(actor + ": " + why);
    }
}
