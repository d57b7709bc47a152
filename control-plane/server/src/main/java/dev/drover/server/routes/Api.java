package dev.drover.server.routes;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Audit;
import dev.drover.persistence.Database;
import dev.drover.persistence.Ids;
import dev.drover.persistence.Inventory;
import dev.drover.persistence.Parcels;
import dev.drover.persistence.Presence;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Totals;
import dev.drover.protocol.api.HostNote;
import dev.drover.protocol.api.SnapshotSpec;
import dev.drover.protocol.api.VmChange;
import dev.drover.server.agentlink.Waker;
import dev.drover.server.auth.Admissions;
import dev.drover.server.auth.Logins;
import dev.drover.server.auth.Tokens;
import dev.drover.server.auth.Users;
import dev.drover.server.cluster.Node;
import dev.drover.server.cluster.Retention;
import dev.drover.server.entity.Command;
import dev.drover.server.host.HostCommand;
import dev.drover.server.http.Call;
import dev.drover.server.http.Gate;
import dev.drover.server.http.Listener;
import dev.drover.server.http.OpenApi;
import dev.drover.server.http.Route;
import dev.drover.server.http.Router;
import dev.drover.server.image.ImageStore;
import dev.drover.server.job.JobCommand;
import dev.drover.server.metrics.Meters;
import dev.drover.server.network.Networks;
import dev.drover.server.quota.Budgets;
import dev.drover.server.quota.ServerDisk;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.runtime.EntityRuntime;
import dev.drover.server.scheduler.Switch;
import dev.drover.server.vm.VmCommand;
import java.security.cert.X509Certificate;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/** Gives each route its handler, and listens. */
public final class Api {
    /** These say nothing of the cluster's state, or are there to tell what is wrong. An agent's link only carries messages. */
    private static final Set<Route> EVEN_IF_UNCONFIRMED =
            EnumSet.of(Route.HEALTH, Route.METRICS, Route.OPEN_API, Route.DOCTOR, Route.AGENT_LINK, Route.AGENT_VOUCH);

    private final ActorSystem<?> system;
    private final Presence presence;
    private final Lists lists;
    private final JobRoutes jobs;
    private final JobLists jobLists;
    private final TransferRoutes transfers;
    private final SessionRoutes sessions;
    private final VmRoutes vms;
    private final ImageRoutes images;
    private final HostRoutes hosts;
    private final SlotRoutes slots;
    private final PolicyRoutes policies;
    private final SchedulerRoutes scheduler;
    private final FeedRoutes feed;
    private final AgentRoutes agents;
    private final UserRoutes users;
    private final LoginRoutes logins;
    private final JoinRoutes joins;
    private final NetworkRoutes networks;
    private final DoctorRoutes doctor;
    private final DatastoreRoutes datastores;
    private final LockspaceRoutes lockspaces;
    private final MemberRoutes members;
    private final LeaseRoutes leases;
    private final RuleRoutes rules;
    private final UsageRoutes usage;
    private final MetricsRoutes metrics;
    private final StaleWork staleWork;
    private final RestoreGuard restore;
    private final Waker waker;
    private final Gate gate;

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
            Admissions admissions,
            @Nullable X509Certificate certificate) {
        Catalog catalog = new Catalog(database);
        Parcels parcels = new Parcels(database);
        Inventory inventory = new Inventory(database);
        EntityRouter post = node.post();
        system = node.system();
        this.presence = presence;
        lists = new Lists(catalog, keeper);
        Workloads workloads = new Workloads(new Ids(database), lists, changes);
        Reasons reasons = new Reasons(post);
        Logs logs = new Logs(changes, post);
        Pulses pulses = new Pulses(post);
        Budgets budgets =
                new Budgets(post, tokens, disk, user -> lists.fresh(fresh -> fresh.amount(user, Workloads.UNFINISHED)));
        hosts = new HostRoutes(lists, pulses, post, admissions);
        datastores = new DatastoreRoutes(hosts, inventory);
        jobs = new JobRoutes(workloads, budgets, reasons, parcels, lists, logs, pulses, post);
        jobLists = new JobLists(jobs, reasons, lists);
        transfers = new TransferRoutes(jobs, parcels, disk, post, system);
        sessions = new SessionRoutes(jobs, post);
        restore = new RestoreGuard(lists, post);
        vms = new VmRoutes(
                workloads,
                reasons,
                lists,
                logs,
                imageStore,
                new VmClaims(budgets, datastores, inventory, lists, post),
                pulses,
                post);
        images = new ImageRoutes(imageStore, lists, budgets);
        slots = new SlotRoutes(hosts, lists, catalog, pulses, post);
        policies = new PolicyRoutes(lists, post);
        scheduler = new SchedulerRoutes(post);
        rules = new RuleRoutes(scheduler, jobLists, new Retention(database, hosts::known, post, system), post);
        usage = new UsageRoutes(new Totals(database), hosts, pulses);
        feed = new FeedRoutes(lists, catalog, changes);
        users = new UserRoutes(new Users(tokens), new Audit(database));
        networks = new NetworkRoutes(new Networks(inventory), lists);
        members = new MemberRoutes(changes, hosts, lists, post);
        lockspaces = new LockspaceRoutes(changes, members, hosts, lists, pulses, post);
        leases = new LeaseRoutes(lockspaces, members, hosts, lists, post);
        doctor = new DoctorRoutes(database, hosts, datastores, members, imageStore, scheduler, certificate);
        metrics = new MetricsRoutes(meters, database, scheduler, hosts, members, pulses);
        staleWork = new StaleWork(lists, catalog, pulses, post);
        waker = node.waker();
        gate = new Gate(tokens);
        logins = new LoginRoutes(new Logins(tokens));
        joins = new JoinRoutes(admissions);
        agents = new AgentRoutes(node.agents(), imageStore, budgets, lists, gate, post, system);
    }

    public CompletableFuture<?> listen(String address, int port, SSLContext tls, boolean alsoPlain) {
        return Listener.open(
                address,
                port,
                tls,
                alsoPlain,
                new Router(gate, call -> handle(call).thenCompose(staleWork::marked), system),
                system);
    }

    private CompletableFuture<?> handle(Call call) {
        if (!presence.isConfirmed() && !EVEN_IF_UNCONFIRMED.contains(call.route())) {
            throw EntityRuntime.UNCONFIRMED.exception();
        }
        return switch (call.route()) {
            case HEALTH -> completedFuture("ok\n");
            case READINESS ->
                lists.fresh(catalog -> scheduler.after(new Command.Read())).thenApply(view -> "ready\n");
            case METRICS -> metrics.scrape();
            case OPEN_API -> completedFuture(OpenApi.document());
            case SUBMIT_JOB -> jobs.submit(call);
            case LIST_JOBS -> jobLists.list(call);
            case SHOW_JOB -> jobs.show(call);
            case WAIT_FOR_JOB -> jobs.await(call);
            case JOB_EVENTS -> jobs.events(call);
            case JOB_LOGS -> jobs.logs(call);
            case WHY_JOB -> jobs.why(call);
            case CANCEL_JOB -> jobs.act(call, new JobCommand.Cancel());
            case HOLD_JOB -> jobs.act(call, new JobCommand.Hold());
            case RELEASE_JOB -> jobs.act(call, new JobCommand.Release());
            case ALTER_JOB -> jobs.alter(call);
            case REQUEUE_JOB -> jobs.act(call, new JobCommand.Requeue());
            case SHOW_INPUT -> transfers.showInput(call);
            case ADD_INPUT -> transfers.addInput(call);
            case JOB_OUTPUTS -> transfers.outputs(call);
            case DELETE_JOB_OUTPUTS -> transfers.deleteOutputs(call);
            case LIST_JOB_OUTPUTS -> transfers.listOutputs(call);
            case SIGNAL_JOB -> sessions.signal(call);
            case START_SESSION -> sessions.start(call);
            case WRITE_TO_SESSION -> sessions.write(call);
            case WAIT_FOR_SESSION -> sessions.read(call);
            case CLOSE_SESSION -> sessions.close(call);
            case ADD_QUEUE -> rules.addQueue(call);
            case LIST_QUEUES -> rules.listQueues(call);
            case SHOW_QUEUE -> rules.showQueue(call);
            case SET_QUEUE -> rules.setQueue(call);
            case ALTER_QUEUE -> rules.alterQueue(call);
            case ALTER_QUOTA -> rules.alterQuota(call);
            case DELETE_QUEUE -> rules.deleteQueue(call);
            case LIST_QUOTAS -> rules.listQuotas(call);
            case SHOW_QUOTA -> rules.showQuota(call);
            case SET_QUOTA -> rules.setQuota(call);
            case SHOW_SETTINGS -> rules.showSettings();
            case CHANGE_SETTINGS -> rules.configure(call);
            case USAGE -> usage.report(call);
            case CREATE_VM -> vms.create(call);
            case LIST_VMS -> vms.list(call);
            case SHOW_VM -> vms.show(call);
            case WAIT_FOR_VM -> vms.await(call);
            case VM_EVENTS -> vms.events(call);
            case VM_CONSOLE_LOG -> vms.consoleLog(call);
            case VM_CONSOLE_INPUT -> vms.type(call);
            case WHY_VM -> vms.why(call);
            case START_VM -> vms.act(call, new VmCommand.Start());
            case STOP_VM -> vms.act(call, new VmCommand.Stop(VmRoutes.graceSeconds(call)));
            case REBOOT_VM -> vms.operate(call, new VmCommand.Reboot(VmRoutes.graceSeconds(call)));
            case SUSPEND_VM -> vms.act(call, new VmCommand.Pause(true));
            case RESUME_VM -> vms.act(call, new VmCommand.Pause(false));
            case HOLD_VM -> vms.act(call, new VmCommand.Hold());
            case RELEASE_VM -> vms.act(call, new VmCommand.Release());
            case RESIZE_VM -> vms.resize(call);
            case SET_VM ->
                vms.act(call, new VmCommand.SetRouter(call.body(VmChange.class).router()));
            case MIGRATE_VM -> vms.migrate(call);
            case SAVE_DISK -> vms.saveDisk(call);
            case TAKE_SNAPSHOT ->
                vms.operate(
                        call,
                        new VmCommand.TakeSnapshot(
                                call.body(SnapshotSpec.class).checked().name()));
            case LIST_SNAPSHOTS -> vms.snapshots(call);
            case REVERT_VM -> vms.operate(call, new VmCommand.Revert(call.path("name")));
            case DELETE_SNAPSHOT -> vms.operate(call, new VmCommand.DeleteSnapshot(call.path("name")));
            case DELETE_VM, REMOVE_VM -> vms.act(call, new VmCommand.Delete());
            case ADD_IMAGE -> images.add(call);
            case LIST_IMAGES -> images.list(call);
            case SHOW_IMAGE -> images.show(call);
            case SHARE_IMAGE -> images.setShared(call, true);
            case UNSHARE_IMAGE -> images.setShared(call, false);
            case DELETE_IMAGE -> images.delete(call);
            case ADD_NETWORK -> networks.add(call);
            case LIST_NETWORKS -> networks.list(call);
            case SHOW_NETWORK -> networks.show(call);
            case LIST_ADDRESSES -> networks.addresses(call);
            case DELETE_NETWORK -> networks.delete(call);
            case SET_NETWORK_USERS -> networks.setUsers(call);
            case LIST_DATASTORES -> datastores.list(call);
            case CREATE_LOCKSPACE -> lockspaces.create(call);
            case LIST_LOCKSPACES -> lockspaces.list(call);
            case SHOW_LOCKSPACE -> lockspaces.show(call);
            case LOCKSPACE_EVENTS -> lockspaces.events(call);
            case DELETE_LOCKSPACE -> lockspaces.delete(call);
            case SET_FENCING -> lockspaces.setFencing(call);
            case JOIN_LOCKSPACES -> members.join(call);
            case LEAVE_LOCKSPACES -> members.leave(call);
            case CREATE_LEASE -> leases.create(call);
            case LIST_LEASES -> leases.list(call);
            case SHOW_LEASE -> leases.show(call);
            case SET_LEASE_USERS -> leases.setUsers(call);
            case DELETE_LEASE -> leases.delete(call);
            case LIST_HOSTS -> hosts.list(call);
            case SHOW_HOST -> hosts.show(call.path("host"));
            case HOST_EVENTS -> hosts.events(call);
            case DRAIN_HOST -> hosts.drain(call);
            case RESUME_HOST -> hosts.act(call, new HostCommand.Resume());
            case WAKE_HOST -> hosts.wake(call, waker);
            case DECLARE_HOST_OFF ->
                hosts.act(call, new HostCommand.DeclareOff(call.caller().name()));
            case REMOVE_HOST -> hosts.remove(call);
            case REVOKE_HOST -> joins.revoke(call);
            case NOTE_HOST ->
                hosts.act(
                        call,
                        new HostCommand.Note(call.body(HostNote.class).checked().text()));
            case LABEL_HOST -> hosts.label(call);
            case INVITE -> joins.invite(call);
            case LIST_INVITATIONS -> joins.list(call);
            case REVOKE_INVITATION -> joins.withdraw(call);
            case LIST_SLOTS -> slots.list(call);
            case SHOW_SLOT -> slots.show(call);
            case SLOT_EVENTS -> slots.events(call);
            case LIST_POLICIES -> policies.list(call);
            case SHOW_POLICY -> policies.show(call);
            case SET_POLICY -> policies.put(call);
            case DELETE_POLICY -> policies.delete(call);
            case SHOW_SCHEDULER -> scheduler.after(new Command.Read());
            case PAUSE_SCHEDULER -> scheduler.after(call.signed(new Switch.Set(true)));
            case RESUME_SCHEDULER ->
                restore.requireHostsHeard().thenCompose(heard -> scheduler.after(call.signed(new Switch.Set(false))));
            case WHOAMI -> users.self(call);
            case ADD_USER -> users.add(call);
            case LIST_USERS -> users.list(call);
            case SHOW_USER -> users.show(call.path("name"));
            case SET_ROLE -> users.setRole(call);
            case DELETE_USER -> users.remove(call);
            case SHUT_OUT -> users.shutOut(call);
            case LIST_SHUT_OUT -> users.listShutOut(call);
            case CREATE_TOKEN -> users.createToken(call);
            case LIST_TOKENS -> users.listTokens(call);
            case REVOKE_TOKEN -> users.revokeToken(call);
            case ROTATE_KEYS -> users.rotateKeys(call);
            case CREATE_LOGIN -> logins.create(call);
            case REDEEM_LOGIN -> logins.redeem(call);
            case AUDIT -> users.audit(call);
            case DOCTOR -> doctor.examine(call);
            case FEED -> feed.stream(call);
            case AGENT_JOIN -> joins.join(call);
            case AGENT_CHECK -> completedFuture(null);
            case AGENT_VOUCH -> joins.vouch(call);
            case AGENT_LINK -> agents.link(call);
            case AGENT_SAVED_DISK -> agents.savedDisk(call);
            case AGENT_INPUTS -> transfers.inputsForHost(call);
            case AGENT_OUTPUTS -> transfers.outputsFromHost(call);
            case AGENT_IMAGE -> agents.image(call);
        };
    }
}
