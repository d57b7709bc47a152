package dev.drover.server.api.read;

import dev.drover.persistence.DocumentTable;
import dev.drover.persistence.Inventory;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Responses;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** What the routes of firewalls and of templates have in common: a name that is the caller's own, or is shared. */
public record Documents<V>(
        String noun,
        Function<Inventory.Tables, DocumentTable> table,
        BiFunction<Inventory.Tables, DocumentTable.Stored, V> view,
        Inventory inventory,
        Lists lists) {
    private static final int MOST_EACH = 500;
    /** A template can be large. */
    private static final int LONGEST_PAGE = 100;

    /** Adding the same one again changes nothing. */
    public CompletableFuture<V> add(Call call, String name, boolean shared, String content) {
        String owner = call.caller().name();
        if (shared && !call.caller().isAtLeast(Role.OPERATOR)) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "Only an operator may share a " + noun + ".",
                            "Keep it private, or ask one.")
                    .exception();
        }
        return fresh(tables -> {
            DocumentTable documents = table.apply(tables);
            if (documents.add(name, owner, shared, content)) {
                if (documents.countOf(owner) > MOST_EACH) {
                    throw new Refusal(
                                    Refusal.Code.OVER_LIMIT,
                                    owner + " may have at most " + MOST_EACH + " " + noun + "s.",
                                    "Delete some.")
                            .exception();
                }
                tables.note(owner, "add-" + noun, name);
            }
            return view.apply(
                    tables,
                    documents
                            .named(name, owner)
                            .filter(stored -> stored.owner().equals(owner)
                                    && stored.shared() == shared
                                    && stored.content().equals(content))
                            .orElseThrow(() -> new Refusal(
                                            Refusal.Code.ALREADY_EXISTS,
                                            "Another " + noun + " is already named '" + name + "'.",
                                            "Delete it first, or choose another name.")
                                    .exception()));
        });
    }

    public CompletableFuture<Page<V>> list(Call call) {
        Call.NameAndOwner after = call.afterNameAndOwner();
        int limit = Math.min(call.limit(), LONGEST_PAGE);
        return fresh(tables -> Pages.map(
                Pages.of(
                        table.apply(tables).after(after.name(), after.owner(), call.listedUser(), limit + 1),
                        limit,
                        stored -> new Call.NameAndOwner(stored.name(), stored.owner()).toString()),
                stored -> view.apply(tables, stored)));
    }

    public CompletableFuture<V> show(Call call) {
        return fresh(tables -> view.apply(tables, find(call, tables)));
    }

    public CompletableFuture<DocumentTable.Stored> revise(Call call, String content) {
        return fresh(tables -> {
            DocumentTable.Stored stored = own(call, tables, "set-");
            table.apply(tables).revise(stored.id(), content);
            return stored;
        });
    }

    public CompletableFuture<Void> delete(Call call) {
        return fresh(tables -> {
                    DocumentTable.Stored stored = own(call, tables, "delete-");
                    if (!table.apply(tables).delete(stored.id())) {
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The " + noun + " '" + stored.name() + "' is in use.",
                                        "Take its VMs from behind it first.")
                                .exception();
                    }
                    return stored;
                })
                .thenAccept(deleted -> {});
    }

    private DocumentTable.Stored own(Call call, Inventory.Tables tables, String verb) {
        DocumentTable.Stored stored = find(call, tables);
        Privacy.requireOwner(call.caller(), "The " + noun + " '" + stored.name() + "'", stored.owner());
        tables.note(call.caller().name(), verb + noun, stored.name() + " of " + stored.owner());
        return stored;
    }

    private DocumentTable.Stored find(Call call, Inventory.Tables tables) {
        String name = call.path("name");
        String owner = call.owner("That " + noun);
        return table.apply(tables)
                .named(name, owner)
                .filter(stored ->
                        call.text(Parameter.OWNER) == null || stored.owner().equals(owner))
                .orElseThrow(() -> Responses.notFound(noun, name, "See drover " + noun + " list."));
    }

    private <T> CompletableFuture<T> fresh(Function<Inventory.Tables, T> work) {
        return lists.fresh(catalog -> inventory.transact(work));
    }
}
