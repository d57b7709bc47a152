package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.EvacuateDisks;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.entity.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules by which a VM takes or refuses a migration, which a user or a drain asks for. */
record MigrationRequests(Vm vm, Instant now) {
    private static final Duration BETWEEN_EVACUATIONS = Duration.ofSeconds(20);
    /** Longer, since a stopped VM takes no other operation while it looks for a host. */
    private static final Duration BETWEEN_EVACUATIONS_OF_DISKS = Duration.ofMinutes(5);

    private static final int MOST_LEFTOVERS = 4;
    private static final String HAS_SNAPSHOTS = "its snapshots cannot be copied while it runs";

    /** With what is local to its host, and its other disks where they are. */
    Decision withDisks(@Nullable String host) {
        return request(host, localDisks());
    }

    Decision request(@Nullable String host, Operation.@Nullable Destination disks) {
        Operation busy = vm.underWay();
        if (busy != null
                && busy.isMigration()
                && !vm.life().isBeingDeleted()
                && (host == null || host.equals(busy.subject()))) {
            return Decision.NOTHING;
        } else if (busy != null || !(vm.isRunning() || (disks != null && vm.isRestingWithDisks()))) {
            return vm.refuse(
                    vm.isRestingWithDisks() && vm.hasLocalDisks()
                            ? "Give --with-disks to move a stopped VM."
                            : "Only a VM that has started can migrate.");
        } else if (disks == null && vm.hasLocalDisks()) {
            return refuse(
                    "VM " + vm.id() + " is pinned to " + source() + ", as it has disks in the datastore '"
                            + VmSpec.LOCAL + "'.",
                    "Give --with-disks to copy them.");
        } else if (source().equals(host)) {
            return refuse("VM " + vm.id() + " is already on " + host + ".", "Name another host, or none.");
        } else if (Math.max(vm.leftovers().size(), vm.oldCopies().size()) >= MOST_LEFTOVERS) {
            return refuse(
                    "The hosts of its last " + MOST_LEFTOVERS + " migrations have not answered.",
                    "Bring those hosts back, or declare them off.");
        } else if (losesSnapshots(disks)) {
            return refuse(
                    "VM " + vm.id() + " cannot move, as " + HAS_SNAPSHOTS + ".", "Stop it first, or delete them.");
        }
        return begin(
                host,
                Stream.empty(),
                (host == null ? "to any host" : "to " + host) + (disks == null ? "" : ", with its disks"),
                disks);
    }

    Decision evacuate(Evacuate order) {
        return vm.current() != null && vm.latest().placement().grant().equals(order.grant())
                ? evacuate(order.why(), BETWEEN_EVACUATIONS)
                : Decision.NOTHING;
    }

    Decision evacuate(EvacuateDisks order) {
        return vm.isRestingWithDisks() && source().equals(order.host())
                ? evacuate(order.host() + " is draining", BETWEEN_EVACUATIONS_OF_DISKS)
                : Decision.NOTHING;
    }

    /** A drain asks again and again. After a failure it waits a little, and tries another target. */
    private Decision evacuate(String why, Duration pause) {
        Operation.Destination disks = localDisks();
        Operation last = vm.operation();
        Operation.Result result = last == null || !last.isMigration() ? null : last.result();
        String failure = result == null ? null : result.failure();
        if (losesSnapshots(disks) && vm.underWay() == null && !HAS_SNAPSHOTS.equals(failure)) {
            // So that the operator can see why it stays.
            Decision begun = begin(null, Stream.empty(), why, disks);
            return new Operations(vm, now).finishAtOnce(begun, HAS_SNAPSHOTS);
        }
        boolean waits =
                failure != null && now.isBefore(requireNonNull(result).at().plus(pause));
        return waits || request(null, disks).events().isEmpty()
                ? Decision.NOTHING
                : begin(
                        null,
                        Stream.ofNullable(
                                failure == null ? null : vm.latestOperation().subject()),
                        why,
                        disks);
    }

    private Decision begin(
            @Nullable String host, Stream<String> avoided, String why, Operation.@Nullable Destination disks) {
        // A host has one attempt of a VM at a time.
        List<String> notOn = Stream.of(
                        Stream.of(source()), avoided, vm.leftovers().stream().map(Placement::host))
                .flatMap(hosts -> hosts)
                .distinct()
                .toList();
        return Decision.record(new OperationEvent.MigrationRequested(
                vm.nextOperation(), host, notOn, now.plus(Migration.PATIENCE), why, disks, now));
    }

    private Operation.@Nullable Destination localDisks() {
        return vm.hasDisks() && vm.hasLocalDisks()
                ? new Operation.Destination(
                        vm.blueprint().datastore(), vm.latest().disks().datastoreId(), vm.isRunning())
                : null;
    }

    /** QEMU copies what a guest sees of a disk, and no more. */
    private boolean losesSnapshots(Operation.@Nullable Destination disks) {
        return disks != null
                && disks.live()
                && !vm.snapshots().isEmpty()
                && !disks.datastore().equals(vm.spec().sharedDatastore());
    }

    private String source() {
        return vm.latest().placement().host();
    }

    private static Decision refuse(String cause, String remedy) {
        return Decision.refuse(Refusal.Code.WRONG_STATE, cause, remedy);
    }
}
