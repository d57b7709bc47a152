package dev.drover.server.api;

import dev.drover.persistence.Audit;
import dev.drover.persistence.Database;
import dev.drover.persistence.Ids;
import dev.drover.persistence.Inventory;
import dev.drover.persistence.Parcels;
import dev.drover.persistence.Presence;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Totals;
import dev.drover.server.api.account.AccountRoutes;
import dev.drover.server.api.agent.AgentRoutes;
import dev.drover.server.api.agent.JoinRoutes;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.host.PolicyRoutes;
import dev.drover.server.api.host.SlotRoutes;
import dev.drover.server.api.http.Authenticator;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Listener;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.http.Router;
import dev.drover.server.api.job.JobFileRoutes;
import dev.drover.server.api.job.JobLists;
import dev.drover.server.api.job.JobRoutes;
import dev.drover.server.api.job.SessionRoutes;
import dev.drover.server.api.job.TransferRoutes;
import dev.drover.server.api.lockspace.LeaseRoutes;
import dev.drover.server.api.lockspace.LockspaceRoutes;
import dev.drover.server.api.lockspace.MemberRoutes;
import dev.drover.server.api.network.FirewallRoutes;
import dev.drover.server.api.network.NetworkRoutes;
import dev.drover.server.api.pool.ResourceRoutes;
import dev.drover.server.api.read.Changes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.Logs;
import dev.drover.server.api.read.Reasons;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.api.read.StaleWork;
import dev.drover.server.api.read.Telemetry;
import dev.drover.server.api.read.Workloads;
import dev.drover.server.api.reservation.ReservationRoutes;
import dev.drover.server.api.scheduler.RestoreGuard;
import dev.drover.server.api.scheduler.Retention;
import dev.drover.server.api.scheduler.RuleRoutes;
import dev.drover.server.api.scheduler.SchedulerRoutes;
import dev.drover.server.api.scheduler.UsageRoutes;
import dev.drover.server.api.status.DoctorRoutes;
import dev.drover.server.api.status.FeedRoutes;
import dev.drover.server.api.status.MetricsRoutes;
import dev.drover.server.api.status.StatusRoutes;
import dev.drover.server.api.status.TrendRoutes;
import dev.drover.server.api.storage.DatastoreRoutes;
import dev.drover.server.api.storage.ImageRoutes;
import dev.drover.server.api.storage.VolumeRoutes;
import dev.drover.server.api.user.LoginRoutes;
import dev.drover.server.api.user.SignInRoutes;
import dev.drover.server.api.user.UserRoutes;
import dev.drover.server.api.vm.TemplateRoutes;
import dev.drover.server.api.vm.VmClaims;
import dev.drover.server.api.vm.VmDeviceRoutes;
import dev.drover.server.api.vm.VmOperationRoutes;
import dev.drover.server.api.vm.VmRoutes;
import dev.drover.server.api.vm.VmStreamRoutes;
import dev.drover.server.api.vm.VmUpkeep;
import dev.drover.server.auth.HostEnrolment;
import dev.drover.server.auth.Logins;
import dev.drover.server.auth.SignIns;
import dev.drover.server.auth.Tokens;
import dev.drover.server.auth.Users;
import dev.drover.server.cluster.Node;
import dev.drover.server.image.ImageStore;
import dev.drover.server.metrics.Meters;
import dev.drover.server.metrics.Trends;
import dev.drover.server.network.Networks;
import dev.drover.server.oidc.Provider;
import dev.drover.server.oidc.ProviderSettings;
import dev.drover.server.quota.Budgets;
import dev.drover.server.quota.ServerDisk;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.stream.GuestStreams;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/** Puts the API's resources together, and listens. */
public final class Api {
    private final List<Route> routes = new ArrayList<>();
    private final ActorSystem<?> system;
    private final Presence presence;
    private final StaleWork staleWork;
    private final Authenticator authenticator;

    public Api(
            Node node,
            Database database,
            Presence presence,
            CatalogKeeper keeper,
            Changes changes,
            Meters meters,
            ImageStore imageStore,
            ServerDisk disk,
            Tokens tokens,
            HostEnrolment enrolment,
            @Nullable X509Certificate certificate,
            @Nullable ProviderSettings provider,
            Trends trends) {
        Catalog catalog = new Catalog(database);
        Parcels parcels = new Parcels(database);
        Inventory inventory = new Inventory(database);
        EntityRouter entities = node.entities();
        system = node.system();
        this.presence = presence;
        authenticator = new Authenticator(tokens);
        Lists lists = new Lists(catalog, keeper);
        Workloads workloads = new Workloads(new Ids(database), lists, changes);
        Reasons reasons = new Reasons(entities);
        SiteRules rules = new SiteRules(entities, tokens);
        Logs logs = new Logs(changes, entities);
        Telemetry telemetry = new Telemetry(entities);
        Budgets budgets = new Budgets(
                entities, tokens, disk, user -> lists.fresh(fresh -> fresh.amount(user, Workloads.UNFINISHED)));
        staleWork = new StaleWork(lists, catalog, telemetry, entities);

        HostRoutes hosts = serve(new HostRoutes(inventory, lists, telemetry, entities, enrolment, node.waker()));
        JobRoutes jobs =
                serve(new JobRoutes(workloads, budgets, rules, reasons, parcels, lists, logs, telemetry, entities));
        JobLists jobLists = serve(new JobLists(jobs, reasons, lists, rules));

        serve(new TransferRoutes(jobs, parcels, disk, entities, system));
        serve(new SessionRoutes(jobs, entities));
        DatastoreRoutes datastores = serve(new DatastoreRoutes(hosts, inventory));
        VmClaims claims = new VmClaims(budgets, datastores, inventory, lists, rules, entities);
        VmRoutes vms = serve(new VmRoutes(workloads, reasons, lists, logs, claims, rules, telemetry, entities));
        VmOperationRoutes operations = serve(new VmOperationRoutes(vms, imageStore, claims, entities));
        serve(new VmDeviceRoutes(vms, operations, claims, rules));
        serve(new VmStreamRoutes(vms, new GuestStreams(entities, system), authenticator));
        serve(new TemplateRoutes(inventory, lists));
        VmUpkeep upkeep = new VmUpkeep(inventory, lists, hosts, imageStore, entities, system);
        serve(new VolumeRoutes(claims::adding, datastores, inventory, lists, upkeep::removeVolumes));
        serve(new FirewallRoutes(inventory, lists, upkeep::tellFirewalls));
        serve(new ImageRoutes(imageStore, lists, budgets, rules));
        serve(new NetworkRoutes(new Networks(inventory), lists, rules));
        serve(new SlotRoutes(hosts, lists, catalog, telemetry, entities));
        serve(new PolicyRoutes(lists, entities));
        SchedulerRoutes scheduler = serve(new SchedulerRoutes(entities, new RestoreGuard(lists, entities)));
        serve(new RuleRoutes(scheduler, jobLists, new Retention(database, hosts::known, entities, system), rules));
        serve(new AccountRoutes(rules, lists, entities));
        serve(new ReservationRoutes(rules, hosts, lists, entities));
        ResourceRoutes resources = serve(new ResourceRoutes(hosts, lists, entities));
        serve(new JobFileRoutes(rules, resources::names));
        serve(new UsageRoutes(new Totals(database), hosts, telemetry, rules));
        MemberRoutes members = serve(new MemberRoutes(changes, hosts, lists, entities));
        LockspaceRoutes lockspaces = serve(new LockspaceRoutes(changes, members, hosts, lists, telemetry, entities));
        serve(new LeaseRoutes(lockspaces, members, hosts, lists, rules, entities));
        serve(new UserRoutes(new Users(tokens), new Audit(database)));
        Logins logins = new Logins(tokens);
        serve(new LoginRoutes(logins));
        serve(new SignInRoutes(provider == null ? null : new Provider(provider), new SignIns(tokens), logins));
        serve(new JoinRoutes(enrolment));
        serve(new AgentRoutes(node.agents(), imageStore, budgets, lists, authenticator, entities));
        serve(new TrendRoutes(trends, scheduler, lists));
        serve(new FeedRoutes(lists, catalog, changes));
        serve(new DoctorRoutes(database, hosts, datastores, members, imageStore, scheduler, certificate));
        serve(new MetricsRoutes(meters, database, scheduler, hosts, members, telemetry));
        serve(new StatusRoutes(lists, scheduler, () -> routes));
    }

    private <R extends Resource> R serve(R resource) {
        routes.addAll(resource.routes());
        return resource;
    }

    public CompletableFuture<?> listen(String address, int port, SSLContext tls, boolean alsoPlain) {
        return Listener.open(
                address, port, tls, alsoPlain, new Router(routes, authenticator, this::handle, system), system);
    }

    private CompletableFuture<?> handle(Call call) {
        return call.route().handle(call, presence.isConfirmed()).thenCompose(result -> staleWork.marked(result));
    }
}
