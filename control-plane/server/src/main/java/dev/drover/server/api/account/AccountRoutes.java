package dev.drover.server.api.account;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.EventView;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.account.AccountSpecBuilder;
import dev.drover.protocol.api.account.AccountUse;
import dev.drover.protocol.api.account.AccountView;
import dev.drover.protocol.api.account.MemberChange;
import dev.drover.protocol.api.account.UserAccounts;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.dispatch.AccountTree;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.entity.Address;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.AccountRequest;
import dev.drover.server.scheduler.SchedulingSettings;
import dev.drover.server.scheduler.actor.SchedulerMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** {@code /v1/accounts}. */
public final class AccountRoutes implements Resource {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final SiteRules rules;
    private final Lists lists;
    private final EntityRouter entities;

    public AccountRoutes(SiteRules rules, Lists lists, EntityRouter entities) {
        this.rules = rules;
        this.lists = lists;
        this.entities = entities;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addAccount", "POST /v1/accounts", Access.OPERATOR)
                        .summary("Add an account")
                        .takes(Body.json(AccountSpec.class))
                        .gives(201, Body.json(AccountView.class))
                        .to(this::add),
                Route.of("listAccounts", "GET /v1/accounts", Access.VIEWER)
                        .summary("List accounts, with what they have and have spent")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(AccountView.class))
                        .to(this::list),
                Route.of("showAccount", "GET /v1/accounts/{name}", Access.VIEWER)
                        .summary("Show an account")
                        .gives(200, Body.json(AccountView.class))
                        .to(call -> shown(call.path("name"), rules.read())),
                Route.of("accountEvents", "GET /v1/accounts/{name}/events", Access.VIEWER)
                        .summary("An account's history")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(EventView.class))
                        .to(call -> lists.historyWithin(call, SchedulingSettings.UNTOUCHED.summary(), "account")),
                Route.of("alterAccount", "POST /v1/accounts/{name}/alter", Access.OPERATOR)
                        .summary("Change the fields of an account that a JSON merge patch names; null takes one away")
                        .takes(Body.ANY_JSON)
                        .gives(200, Body.json(AccountView.class))
                        .to(this::alter),
                Route.of("changeAccountMembers", "POST /v1/accounts/{name}/members", Access.OPERATOR)
                        .summary("Add members to an account, or take some out")
                        .takes(Body.json(MemberChange.class))
                        .gives(200, Body.json(AccountView.class))
                        .to(this::changeMembers),
                Route.of("deleteAccount", "DELETE /v1/accounts/{name}", Access.OPERATOR)
                        .summary("Delete an account that has no unfinished work, and none below it")
                        .to(this::delete),
                Route.of("userAccounts", "GET /v1/users/{name}/accounts", Access.VIEWER)
                        .summary("The accounts that a user may charge")
                        .gives(200, Body.json(UserAccounts.class))
                        .to(this::ofUser));
    }

    private CompletableFuture<AccountView> add(Call call) {
        AccountSpec account = call.body(AccountSpec.class).checked();
        return change(call, account.name(), account, new AccountRequest.Add(account));
    }

    private CompletableFuture<AccountView> alter(Call call) {
        String name = call.path("name");
        MergePatch patch = MergePatch.read(call.json().toArray());
        return change(
                call,
                name,
                patch.applyTo(AccountSpecBuilder.builder().name("any").build(), AccountSpec.class)
                        .checked(),
                new AccountRequest.Alter(name, patch));
    }

    private CompletableFuture<AccountView> changeMembers(Call call) {
        String name = call.path("name");
        MemberChange change = call.body(MemberChange.class).checked();
        return change(
                call,
                name,
                change.applyTo(AccountSpecBuilder.builder().name("any").build()).checked(),
                new AccountRequest.ChangeMembers(name, change));
    }

    /** The members of {@code adding} are those that the request names. */
    private CompletableFuture<AccountView> change(Call call, String name, AccountSpec adding, AccountRequest request) {
        return shown(
                name,
                rules.requireKnown(Stream.concat(adding.listed().stream(), adding.defaults().stream())
                                .toList())
                        .thenCompose(known -> rules.change(call.signed(request))));
    }

    private CompletableFuture<AccountView> shown(String name, CompletableFuture<SchedulingRules> read) {
        return read.thenApply(all -> AccountRequest.named(name, all))
                .thenCompose(account -> uses().thenApply(uses -> new AccountView(name, account, uses.get(name))));
    }

    private CompletableFuture<Page<AccountView>> list(Call call) {
        String after = call.after(Lists.SORT_KEY);
        return rules.read()
                .thenCombine(
                        uses(),
                        (all, uses) -> Pages.of(
                                call,
                                all.accounts().tailMap(after, false).values().stream()
                                        .map(account ->
                                                new AccountView(account.name(), account, uses.get(account.name()))),
                                AccountView::name));
    }

    private CompletableFuture<Void> delete(Call call) {
        String name = call.path("name");
        return lists.fresh(catalog -> catalog.anyChargedTo(name, Workloads.UNFINISHED))
                .thenCompose(work -> {
                    if (work.isPresent()) {
                        Address first = Address.parse(work.get());
                        throw new Refusal(
                                        Refusal.Code.IN_USE,
                                        "The account " + name + " still has work, such as " + first.type() + " "
                                                + first.id() + ".",
                                        "Take its members out, and let that end or move it with drover job alter --account.")
                                .exception();
                    }
                    return rules.change(call.signed(new AccountRequest.Remove(name)));
                })
                .thenAccept(left -> {});
    }

    private CompletableFuture<UserAccounts> ofUser(Call call) {
        String user = UserSpec.account(call.path("name"));
        return rules.admission(user, call.caller()).thenApply(admission -> {
            AccountTree tree = admission.rules().tree();
            return new UserAccounts(
                    user,
                    tree.of(admission.who()).stream().map(AccountSpec::name).toList(),
                    tree.defaultOf(admission.who()).map(AccountSpec::name).orElse(null));
        });
    }

    private CompletableFuture<Map<String, AccountUse>> uses() {
        return entities.<SchedulerMessage.AccountsCounted>ask(
                        Address.SCHEDULER, SchedulerMessage.CountAccounts::new, PATIENCE)
                .handle((counted, failure) -> failure == null ? counted.byName() : Map.of());
    }
}
