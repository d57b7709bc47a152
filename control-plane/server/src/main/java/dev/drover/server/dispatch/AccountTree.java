package dev.drover.server.dispatch;

import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.user.UserList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The accounts, and who may charge them. */
public record AccountTree(NavigableMap<String, AccountSpec> byName) {
    public static final int DEEPEST = 10;

    /** From the top of the tree down to the account. Empty if there is no such account. */
    public List<AccountSpec> lineage(@Nullable String name) {
        List<AccountSpec> lineage = new ArrayList<>();
        // One beyond the deepest, by which a change that would make a circle is known.
        for (AccountSpec next = named(name); next != null && lineage.size() <= DEEPEST; next = named(next.parent())) {
            lineage.add(0, next);
        }
        return lineage;
    }

    private @Nullable AccountSpec named(@Nullable String name) {
        return name == null ? null : byName.get(name);
    }

    public static boolean has(AccountSpec account, Submitter who) {
        return who.isAmong(account.listed()) || account.defaults().contains(who.user());
    }

    public List<AccountSpec> of(Submitter who) {
        return byName.values().stream().filter(account -> has(account, who)).toList();
    }

    /** The one that was set, or else the first that names the user, or else the first that names a group of theirs. */
    public Optional<AccountSpec> defaultOf(Submitter who) {
        return of(who).stream()
                .min(Comparator.comparingInt(account -> account.defaults().contains(who.user())
                        ? 0
                        : account.listed().contains(who.user()) ? 1 : 2));
    }

    /** Every entry of a list of users that stands for them. */
    public Set<String> entriesFor(Submitter who) {
        Set<String> entries = new TreeSet<>(who.groups());
        entries.addAll(List.of(who.user(), UserList.EVERYONE));
        of(who).forEach(own -> lineage(own.name()).forEach(account -> entries.add(UserList.ACCOUNT + account.name())));
        return entries;
    }
}
