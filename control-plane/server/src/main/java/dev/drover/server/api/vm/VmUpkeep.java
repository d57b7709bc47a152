package dev.drover.server.api.vm;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.VolumeTable;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Devices;
import dev.drover.protocol.agent.DevicesBuilder;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.host.HostState;
import dev.drover.server.agentlink.LinkMessage;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.read.Lists;
import dev.drover.server.entity.Address;
import dev.drover.server.host.Host;
import dev.drover.server.image.ImageStore;
import dev.drover.server.inventory.Firewalls;
import dev.drover.server.inventory.Holdings;
import dev.drover.server.inventory.Volumes;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.pekko.Done;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.stream.javadsl.Source;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finishes what the tables say is still to be done: it gives VMs their firewalls' new rules, has deleted volumes' files removed,
 * and frees what is no longer held. A request starts it. It also runs now and then, since nothing says when a VM or a host can
 * take what it could not before.
 */
public final class VmUpkeep {
    private static final Logger LOG = LoggerFactory.getLogger(VmUpkeep.class);
    private static final Duration PERIOD = Duration.ofSeconds(15);
    private static final Duration PATIENCE = Duration.ofSeconds(45);
    private static final int MOST_A_ROUND = 1000;
    private static final int AT_ONCE = 8;

    private final Inventory inventory;
    private final Lists lists;
    private final HostRoutes hosts;
    private final EntityRouter entities;
    private final ActorSystem<?> system;
    private final AtomicBoolean removing = new AtomicBoolean();

    public VmUpkeep(
            Inventory inventory,
            Lists lists,
            HostRoutes hosts,
            ImageStore images,
            EntityRouter entities,
            ActorSystem<?> system) {
        this.inventory = inventory;
        this.lists = lists;
        this.hosts = hosts;
        this.entities = entities;
        this.system = system;
        Source.tick(PERIOD, PERIOD, true)
                .mapAsync(1, tick -> {
                    removeVolumes();
                    return quietly(CompletableFuture.allOf(tellFirewalls(), settle(), images.deleteLapsed()));
                })
                .run(system);
    }

    /** Completes when each VM has been asked. */
    public CompletableFuture<Done> tellFirewalls() {
        return each(
                tables -> tables.vms().withOutdatedFirewalls(MOST_A_ROUND),
                id -> read(id).thenCompose(vm -> inventory
                        .transact(tables -> vm.blueprint().firewalls().stream()
                                .map(had -> tables.firewalls()
                                        .withId(had.id())
                                        .map(Firewalls::rules)
                                        .orElse(had))
                                .toList())
                        .thenCompose(latest -> {
                            Devices had = vm.blueprint().devices();
                            return latest.equals(had.firewalls())
                                    ? completedFuture(vm)
                                    : entities.command(
                                            address(id),
                                            new VmCommand.Operate(
                                                    new VmOperation.ChangeDevices(
                                                            had,
                                                            DevicesBuilder.builder(had)
                                                                    .firewalls(latest)
                                                                    .build(),
                                                            null),
                                                    "apply its firewalls' new rules"));
                        })));
    }

    /** Returns at once. */
    public void removeVolumes() {
        if (removing.compareAndSet(false, true)) {
            var unused = quietly(each(
                            tables -> tables.volumes().deleted(MOST_A_ROUND),
                            volume -> hosts.known()
                                    .thenCompose(known -> remove(volume, known))
                                    .thenCompose(gone -> inventory.transact(
                                            tables -> gone ? tables.volumes().forget(volume.id()) : 0))))
                    .thenRun(() -> removing.set(false));
        }
    }

    /** A local one that no host has had, or whose host has been removed, has no file to wait for. */
    private CompletableFuture<Boolean> remove(VolumeTable.Volume volume, List<Host> known) {
        VolumeFile file = Volumes.file(volume);
        List<Host> having = known.stream()
                .filter(host -> file.isLocal()
                        ? host.name().equals(volume.host())
                        : host.facts().vms().datastores().containsKey(volume.datastore()))
                .toList();
        return having.stream()
                .filter(host -> host.liveness().state() == HostState.UP)
                .findFirst()
                .map(host -> entities.<LinkMessage.Fetched>ask(
                                Address.link(host.name()),
                                replyTo -> new LinkMessage.RemoveVolume(file, replyTo),
                                PATIENCE)
                        .thenApply(fetched ->
                                fetched.answer() instanceof ToServer.LogChunk answer && answer.failure() == null))
                .orElse(completedFuture(volume.host() == null || (file.isLocal() && having.isEmpty())));
    }

    private CompletableFuture<Done> settle() {
        return each(
                tables -> tables.vms().changedLongAgo(MOST_A_ROUND),
                id -> lists.fresh(catalog -> read(id))
                        .thenCompose(vm -> inventory.transact(tables -> {
                            if (tables.vms().endChange(id)) {
                                new Holdings(vm).settle(tables);
                            }
                            return id;
                        })));
    }

    private <T> CompletableFuture<Done> each(
            Function<Inventory.Tables, List<T>> due, Function<T, CompletableFuture<?>> step) {
        return inventory
                .transact(due)
                .thenCompose(all -> Source.from(all)
                        .mapAsyncUnordered(AT_ONCE, item -> quietly(step.apply(item)))
                        .run(system));
    }

    private CompletableFuture<Vm> read(long id) {
        return entities.read(address(id)).thenApply(Vm.class::cast);
    }

    private static Address address(long id) {
        return Address.of(Workload.vm(Long.toString(id)));
    }

    private static CompletableFuture<Done> quietly(CompletableFuture<?> work) {
        return work.handle((result, failure) -> {
            if (failure != null) {
                LOG.debug("Left for the next round: {}", failure.toString());
            }
            return Done.done();
        });
    }
}
