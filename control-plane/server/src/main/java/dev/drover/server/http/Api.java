package dev.drover.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Ids;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Owners;
import dev.drover.server.auth.Admissions;
import dev.drover.server.auth.Tokens;
import dev.drover.server.auth.Users;
import dev.drover.server.cluster.Node;
import dev.drover.server.cluster.Post;
import dev.drover.server.entity.Command;
import dev.drover.server.host.HostCommand;
import dev.drover.server.image.ImageStore;
import dev.drover.server.job.JobCommand;
import dev.drover.server.scheduler.Switch;
import dev.drover.server.vm.VmCommand;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.apache.pekko.actor.typed.ActorSystem;
import org.jspecify.annotations.Nullable;

/** Gives each route its handler, and listens. */
public final class Api {
    private final ActorSystem<?> system;
    private final Lists lists;
    private final JobRoutes jobs;
    private final VmRoutes vms;
    private final ImageRoutes images;
    private final HostRoutes hosts;
    private final SlotRoutes slots;
    private final PolicyRoutes policies;
    private final SchedulerRoutes scheduler;
    private final FeedRoutes feed;
    private final AgentRoutes agents;
    private final UserRoutes users;
    private final JoinRoutes joins;
    private final Gate gate;

    public Api(
            Node node,
            Ids ids,
            Catalog catalog,
            Owners owners,
            CatalogKeeper keeper,
            Changes changes,
            ImageStore imageStore,
            Tokens tokens,
            Admissions admissions) {
        Post post = node.post();
        system = node.system();
        lists = new Lists(catalog, keeper);
        Workloads workloads = new Workloads(ids, lists, owners, changes, post);
        Logs logs = new Logs(workloads, post);
        Pulses pulses = new Pulses(post);
        jobs = new JobRoutes(workloads, lists, logs, pulses, post);
        vms = new VmRoutes(workloads, lists, logs, imageStore, pulses, post);
        images = new ImageRoutes(imageStore, lists);
        hosts = new HostRoutes(lists, pulses, post, admissions);
        slots = new SlotRoutes(hosts, lists, catalog, pulses, post);
        policies = new PolicyRoutes(lists, post);
        scheduler = new SchedulerRoutes(post);
        feed = new FeedRoutes(lists, catalog, owners, changes);
        users = new UserRoutes(new Users(tokens));
        gate = new Gate(tokens);
        joins = new JoinRoutes(admissions);
        agents = new AgentRoutes(imageStore, lists, gate, post, system);
    }

    public CompletableFuture<?> listen(String address, int port, @Nullable SSLContext tls) {
        return Listener.open(address, port, tls, new Router(gate, this::handle, system), system);
    }

    private CompletableFuture<?> handle(Call call) {
        return switch (call.route()) {
            case HEALTH -> completedFuture("ok\n");
            case READINESS ->
                lists.fresh(catalog -> scheduler.after(new Command.Read())).thenApply(view -> "ready\n");
            case OPEN_API -> completedFuture(OpenApi.document());
            case SUBMIT_JOB -> jobs.submit(call);
            case LIST_JOBS -> jobs.list(call);
            case SHOW_JOB -> jobs.show(call);
            case WAIT_FOR_JOB -> jobs.await(call);
            case JOB_EVENTS -> jobs.events(call);
            case JOB_LOGS -> jobs.logs(call);
            case CANCEL_JOB -> jobs.act(call, new JobCommand.Cancel());
            case HOLD_JOB -> jobs.act(call, new JobCommand.Hold());
            case RELEASE_JOB -> jobs.act(call, new JobCommand.Release());
            case CREATE_VM -> vms.create(call);
            case LIST_VMS -> vms.list(call);
            case SHOW_VM -> vms.show(call);
            case WAIT_FOR_VM -> vms.await(call);
            case VM_EVENTS -> vms.events(call);
            case VM_CONSOLE_LOG -> vms.consoleLog(call);
            case START_VM -> vms.act(call, new VmCommand.Start());
            case STOP_VM -> vms.stop(call);
            case DELETE_VM, REMOVE_VM -> vms.act(call, new VmCommand.Delete());
            case ADD_IMAGE -> images.add(call);
            case LIST_IMAGES -> images.list(call);
            case SHOW_IMAGE -> images.show(call);
            case DELETE_IMAGE -> images.delete(call);
            case LIST_HOSTS -> hosts.list(call);
            case SHOW_HOST -> hosts.show(call);
            case HOST_EVENTS -> hosts.events(call);
            case DRAIN_HOST -> hosts.drain(call);
            case RESUME_HOST -> hosts.act(call, new HostCommand.Resume());
            case DECLARE_HOST_OFF ->
                hosts.act(call, new HostCommand.DeclareOff(call.caller().name()));
            case REMOVE_HOST -> hosts.remove(call);
            case REVOKE_HOST -> joins.revoke(call);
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
            case RESUME_SCHEDULER -> scheduler.after(call.signed(new Switch.Set(false)));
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
            case FEED -> feed.stream(call);
            case AGENT_JOIN -> joins.join(call);
            case AGENT_CHECK -> completedFuture(null);
            case AGENT_VOUCH -> joins.vouch(call);
            case AGENT_LINK -> agents.link(call);
            case AGENT_IMAGE -> agents.image(call);
        };
    }
}
