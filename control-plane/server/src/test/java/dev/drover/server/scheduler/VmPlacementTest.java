package dev.drover.server.scheduler;

import static dev.drover.server.Given.NOON;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.scheduler.WhyView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.HostAttributes;
import dev.drover.server.dispatch.HostCapacity;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Absent;
import dev.drover.server.vm.Vm;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VmPlacementTest {
    private final Planner planner = new Planner();
    private int vms;

    @BeforeEach
    void begin() {
        Planning.begin(planner, 0);
    }

    private void host(String name, int cpus, VmSupport support, Map<String, String> labels) {
        Resources capacity = new Resources(new Cpus(1000L * cpus), 64L << 30, 0);
        Planning.hear(
                planner,
                new SchedulerCommand.CapacityChanged(new HostCapacity(
                        name,
                        1,
                        HostCapacity.Availability.OPEN,
                        0,
                        0,
                        List.of(),
                        new HostAttributes(capacity, "tcg", support, new TreeMap<>(labels), List.of(), null),
                        List.of(),
                        capacity)),
                0);
    }

    private void host(String name, int cpus) {
        host(name, cpus, VmSupport.PLAIN, Map.of());
    }

    private static PlacementRequest shape(String fields) {
        return ((Vm) Given.after(new Absent(), Given.createVm("1", fields))).waitingShape();
    }

    /** The host of each of so many VMs, or a dash. */
    private String place(int count, String fields) {
        return IntStream.range(0, count)
                .mapToObj(i -> Planning.hear(
                        planner,
                        new SchedulerCommand.Demand(
                                new Ticket(Workload.vm(Integer.toString(++vms)), 1), shape(fields), NOON, 0),
                        0))
                .map(mail -> mail.isEmpty() ? "-" : mail.get(0).to().id())
                .collect(Collectors.joining());
    }

    @Test
    void spreadTakesTheEmptiestAndPackTheFullest() {
        host("a", 3);
        host("b", 4);
        assertThat(place(3, "")).isEqualTo("bab");
        assertThat(place(5, ",\"placement\":\"pack\"")).isEqualTo("aabb-");
    }

    @Test
    void requirementsRuleOutAndRankChooses() {
        host("a", 8, VmSupport.PLAIN, Map.of("speed", "9"));
        host("b", 2, VmSupport.PLAIN, Map.of("speed", "10", "ssd", "true"));
        host("c", 4, VmSupport.PLAIN, Map.of("speed", "2.5", "ssd", "true"));
        assertThat(place(7, ",\"requirements\":\"TARGET.ssd\",\"rank\":\"speed\""))
                .isEqualTo("bbcccc-");
        assertThat(planner.explain(Workload.job("99"), shape(",\"requirements\":\"TARGET.ssd\""), 0)
                        .rulings())
                .containsExactly(
                        new WhyView.Ruling("does not have 1 CPU, 512 MiB free", 2, List.of("b", "c")),
                        new WhyView.Ruling("does not meet its requirements", 1, List.of("a")));
    }

    @Test
    void aRankFollowsWhatItReadsOfTheHostAndOfTheWork() {
        host("a", 3, VmSupport.PLAIN, Map.of("best", "256"));
        host("b", 4, VmSupport.PLAIN, Map.of("best", "512"));
        String rank = ",\"rank\":\"best == RequestMemory\"";
        assertThat(place(1, rank)).isEqualTo("b");
        assertThat(place(1, rank + ",\"memoryBytes\":268435456")).isEqualTo("a");
        assertThat(place(3, ",\"rank\":\"TARGET.Cpus\"")).isEqualTo("bab");
    }

    @Test
    void aGroupNeverSharesAHostEvenBeforeAnyHostHasAnswered() {
        host("a", 8);
        host("b", 2);
        assertThat(place(3, ",\"antiAffinity\":\"db\"")).isEqualTo("ab-");
        assertThat(planner.explain(Workload.job("99"), shape(",\"antiAffinity\":\"db\""), 0)
                        .summary())
                .isEqualTo("each open host that could take it has another VM of its anti-affinity group");
        assertThat(place(1, ",\"antiAffinity\":\"web\"")).isEqualTo("a");
    }

    @Test
    void overcommitStretchesAHostsCpusForVms() {
        host("a", 1, new VmSupport(false, 3, List.of(), new TreeMap<>()), Map.of());
        assertThat(place(4, "")).isEqualTo("aaa-");
    }

    @Test
    void aSharedDatastoreMustBeOnTheHost() {
        host("a", 8);
        assertThat(planner.explain(Workload.job("99"), shape(",\"datastore\":\"nfs\""), 0)
                        .summary())
                .isEqualTo("each host that could take it lacks the datastore nfs");
        host("b", 1, new VmSupport(false, 1, List.of(), new TreeMap<>(Map.of("nfs", "id"))), Map.of());
        assertThat(place(2, ",\"datastore\":\"nfs\"")).isEqualTo("b-");
    }
}
