package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Sizes;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What keeps work off a host, in the order in which it is looked for. */
public enum Misfit {
    OTHER_HOST,
    LEFT,
    OTHER_QUEUE,
    NO_VMS,
    NO_CONTAINERS,
    NO_RESOURCE,
    TOO_SMALL,
    NO_DATASTORE,
    NO_DISK,
    NO_BRIDGE,
    NO_ABILITY,
    NOT_JOINED,
    REQUIREMENTS,
    SET_ASIDE,
    SAME_GROUP,
    FULL;

    static @Nullable Misfit of(HostCapacity capacity, PlacementRequest shape) {
        Constraints wants = shape.wants();
        HostAttributes attributes = capacity.attributes();
        if (shape.host() != null && !shape.host().equals(capacity.host())) {
            return OTHER_HOST;
        } else if (wants.notOn().contains(capacity.host())) {
            return LEFT;
        } else if (shape.kind() == Workload.Kind.VM && attributes.accelerator() == null) {
            return NO_VMS;
        } else if (wants.container() != null && !attributes.runsContainers()) {
            return NO_CONTAINERS;
        } else if (!attributes.capacity().covers(attributes.charge(shape))) {
            return attributes.capacity().counts().keySet().containsAll(named(shape)) ? TOO_SMALL : NO_RESOURCE;
        } else if (lacksDatastore(attributes.vms(), wants)) {
            return NO_DATASTORE;
        } else if (lacksDisk(capacity, shape)) {
            return NO_DISK;
        } else if (!attributes.vms().bridges().containsAll(wants.bridges())) {
            return NO_BRIDGE;
        } else if (!attributes.vms().canDo(wants.neededAbilities())) {
            return NO_ABILITY;
        } else if (!attributes.lockspaces().containsAll(wants.lockspaces())) {
            return NOT_JOINED;
        } else if (!Match.meets(wants.requirements(), capacity, shape)) {
            return REQUIREMENTS;
        } else if (capacity.setAside().contains(shape.kind())
                || (shape.kind() == Workload.Kind.JOB && capacity.setAsideFor().contains(shape.owner()))) {
            return SET_ASIDE;
        } else if (wants.group() != null
                && capacity.occupants().stream()
                        .anyMatch(occupant -> Objects.equals(
                                wants.group(), occupant.shape().wants().group()))) {
            return SAME_GROUP;
        }
        return capacity.free().covers(attributes.charge(shape)) ? null : FULL;
    }

    private static Set<String> named(PlacementRequest shape) {
        return requireNonNullElse(shape.asked().named(), Map.<String, Long>of()).keySet();
    }

    private static boolean lacksDatastore(VmSupport host, Constraints wants) {
        if (wants.datastore() == null) {
            return false;
        }
        String id = host.datastores().get(wants.datastore());
        return id == null
                || (wants.datastoreId() != null && !wants.datastoreId().equals(id));
    }

    /** Disks that exist are promised already. A shared datastore's promises are counted as each VM is created. */
    private static boolean lacksDisk(HostCapacity capacity, PlacementRequest shape) {
        Constraints wants = shape.wants();
        VmSupport.Storage storage = capacity.attributes().vms().storage();
        if (storage == null || wants.diskBytes() == null || shape.host() != null || wants.datastoreId() != null) {
            return false;
        }
        return wants.datastore() == null
                ? capacity.localDiskBytes() + wants.diskBytes() > storage.mostPromised(VmSpec.LOCAL)
                : wants.diskBytes() > storage.mostPromised(wants.datastore());
    }

    /** Whether it may go away by itself, so that the work can wait for this host. */
    public boolean passes() {
        return compareTo(SET_ASIDE) >= 0;
    }

    /** To follow "a host that". */
    public String words(PlacementRequest shape) {
        Constraints wants = shape.wants();
        return switch (this) {
            case OTHER_HOST -> "is not " + shape.host();
            case LEFT ->
                shape.kind() == Workload.Kind.VM ? "it is leaving, or has just failed to reach" : "could not start it";
            case OTHER_QUEUE ->
                "does not serve the queue " + String.join(" or ", shape.queues().all());
            case NO_CONTAINERS -> "runs no containers";
            case NO_RESOURCE -> "has no " + String.join(" or no ", named(shape));
            case NO_VMS -> "runs no VMs";
            case TOO_SMALL -> "is too small for " + shape.needs().describe();
            case NO_DATASTORE -> "lacks the datastore " + wants.datastore();
            case NO_DISK -> "lacks room for " + Sizes.format(requireNonNullElse(wants.diskBytes(), 0L)) + " of disks";
            case NO_BRIDGE -> "lacks the bridge " + String.join(" or ", wants.bridges());
            case NO_ABILITY -> "lacks " + String.join(", or ", wants.neededAbilities());
            case NOT_JOINED -> "has not joined the lockspace " + String.join(" or ", wants.lockspaces());
            case REQUIREMENTS -> "does not meet its requirements";
            case SET_ASIDE ->
                "is set aside, as its health check fails or its launches keep failing"
                        + (shape.kind() == Workload.Kind.VM ? " or its libvirtd does not answer" : "");
            case SAME_GROUP -> "has another VM of its anti-affinity group";
            case FULL -> "does not have " + shape.needs().describe() + " free";
        };
    }
}
