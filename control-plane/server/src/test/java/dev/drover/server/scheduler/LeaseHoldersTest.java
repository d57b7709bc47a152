package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.lockspace.LeaseUse;
import dev.drover.server.dispatch.Constraints;
import dev.drover.server.dispatch.Occupant;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Payer;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeaseHoldersTest {
    private static PlacementRequest holding(Workload.Kind kind, List<String> leaving) {
        Constraints wants = new Constraints(
                null,
                null,
                List.of(),
                null,
                null,
                false,
                null,
                leaving,
                List.of(new LeaseUse("san/db", false, null)),
                null,
                null,
                null,
                null,
                null,
                null);
        return new PlacementRequest(kind, Resources.NONE, new Payer("ann"), false, null, wants, null);
    }

    @Test
    void aVmMigratesOnlyOnceNoRivalForItsLeaseHasASlotOnAnyHost() {
        LeaseHolders holders = new LeaseHolders();
        Workload vm = Workload.vm("1");
        Occupant waiter = Occupant.proposed(new Ticket(Workload.job("2"), 1), holding(Workload.Kind.JOB, List.of()), 0);
        PlacementRequest moving = holding(Workload.Kind.VM, List.of("h1"));
        holders.add("h1", Occupant.proposed(new Ticket(vm, 1), holding(Workload.Kind.VM, List.of()), 0));
        holders.add("h3", waiter);

        assertThat(holders.inTheWayOf(vm, moving)).hasValue("waiting for the lease san/db, which job/2 has on h3");
        holders.remove("h3", waiter);
        assertThat(holders.inTheWayOf(vm, moving)).isEmpty();
        assertThat(holders.inTheWayOf(Workload.job("2"), waiter.shape())).isPresent();
    }
}
