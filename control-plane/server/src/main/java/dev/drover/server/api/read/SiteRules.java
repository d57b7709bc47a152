package dev.drover.server.api.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.auth.Caller;
import dev.drover.server.auth.Tokens;
import dev.drover.server.auth.UnixGroups;
import dev.drover.server.dispatch.Admission;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Submitter;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.pool.Pools;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.SchedulingSettings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and changes the scheduler's rules for a request, and says which of their groups and accounts a user is in. */
public final class SiteRules {
    private final EntityRouter entities;
    private final Tokens users;
    private final UnixGroups groups = new UnixGroups();

    public SiteRules(EntityRouter entities, Tokens users) {
        this.entities = entities;
        this.users = users;
    }

    public CompletableFuture<SchedulingRules> read() {
        return entities.read(Address.RULES).thenApply(settings -> ((SchedulingSettings) settings).rules());
    }

    /** The settings would tell the scheduler by themselves. Doing it here puts that ahead of whatever the caller asks next. */
    public CompletableFuture<SchedulingRules> change(Command command) {
        return entities.command(Address.RULES, command).thenApply(settings -> {
            SchedulingRules rules = ((SchedulingSettings) settings).rules();
            entities.send(new Mail(Address.SCHEDULER, new SchedulerCommand.RulesChanged(rules)));
            return rules;
        });
    }

    public CompletableFuture<Admission> admission(String owner, Caller caller) {
        return read().thenCompose(rules -> (rules.namesGroups() ? groups.of(owner) : completedFuture(Set.<String>of()))
                .thenApply(own -> new Admission(rules, submitter(owner, own, caller.isAtLeast(Role.OPERATOR)))));
    }

    /** Every entry of a list of users that stands for this one. A directory that does not answer leaves out the groups. */
    public CompletableFuture<Set<String>> entriesFor(String user) {
        return read().thenCombine(
                        groups.of(user).exceptionally(failure -> Set.of()),
                        (rules, own) -> rules.tree().entriesFor(submitter(user, own, false)));
    }

    /** Narrows a list to the account that the request names, if any, with those below it. */
    public CompletableFuture<Filter> chargedAsAsked(Call call, Filter filter) {
        String account = call.text(Parameter.ACCOUNT);
        return account == null
                ? completedFuture(filter)
                : read().thenApply(rules -> filter.chargedTo(rules.withThoseBelow(account)));
    }

    /** Refuses a list of users that names a group or an account wrongly. */
    public CompletableFuture<Void> requireKnown(@Nullable List<String> entries) {
        return entries == null
                ? completedFuture(null)
                : read().thenCompose(rules -> {
                    entries.stream()
                            .filter(entry -> entry.startsWith(UserList.ACCOUNT))
                            .map(entry -> entry.substring(UserList.ACCOUNT.length()))
                            .forEach(account -> Checks.require(
                                    rules.accounts().containsKey(account),
                                    "There is no account '" + account + "'.",
                                    "See drover account list."));
                    return groups.requireKnown(
                            entries.stream()
                                    .filter(entry ->
                                            !entry.startsWith(UserList.ACCOUNT) && !entry.equals(UserList.EVERYONE))
                                    .filter(entry -> !(entry.startsWith(UserList.GROUP)
                                            && users.isProvidersGroup(entry.substring(1))))
                                    .toList(),
                            this::isUser);
                });
    }

    /** Refuses a name that neither an admin has added nor this machine's directory knows. */
    public CompletableFuture<Void> requireUser(String name) {
        return isUser(name)
                ? completedFuture(null)
                : groups.of(name)
                        .thenAccept(own -> Checks.require(
                                !own.isEmpty(),
                                "There is no user '" + name + "'.",
                                "Check the name, or add them with drover user add."));
    }

    /** Moves the names of pools out of what new work asks of its hosts. */
    public CompletableFuture<Pools.Split> split(
            @Nullable Map<String, Long> resources, @Nullable Map<String, Long> pools) {
        return (resources == null && pools == null
                        ? completedFuture(Pools.NONE)
                        : entities.read(Address.POOLS).thenApply(Pools.class::cast))
                .thenApply(known -> known.split(resources, pools));
    }

    private Submitter submitter(String user, Set<String> unixGroups, boolean operator) {
        return new Submitter(
                user,
                Stream.concat(unixGroups.stream(), users.groupsOf(user).stream())
                        .collect(Collectors.toSet()),
                operator);
    }

    private boolean isUser(String name) {
        return users.roleOf(name).isPresent();
    }
}
