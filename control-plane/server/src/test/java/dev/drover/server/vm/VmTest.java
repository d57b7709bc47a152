package dev.drover.server.vm;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.agent.VmOperation;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.SnapshotView;
import dev.drover.protocol.api.vm.VmChangeBuilder;
import dev.drover.protocol.api.vm.VmResize;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Evacuate;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import dev.drover.server.journal.StoredForms;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class VmTest {
    private static final Grant GRANT = Given.grant(Workload.vm("1"), 1, 7);
    private static final Attempt ATTEMPT = new Placement(GRANT, 1).attempt();
    private static final Command CREATE = Given.createVm("1", ",\"datastore\":\"nfs\"");
    private static final Command OFFER = Given.offer(GRANT);
    private static final Command STOP = new VmCommand.Stop(30);
    private static final Command DELETE = new VmCommand.Delete();
    private static final Command CLONED = report(NOON, null, null);
    private static final Command STARTED = report(NOON, NOON, null);
    private static final Command OFF = report(NOON, NOON, Report.VmEnd.of(NOON, false, "off"));
    private static final Command CRASHED = report(NOON, NOON, Report.VmEnd.of(NOON, true, "crashed"));
    private static final Command GONE = new WorkloadCommand.Reported("h", new Report.VmDeleted(ATTEMPT, NOON));
    private static final Command SUSPEND = Given.directive(GRANT, 1, Directive.Action.SUSPEND, 0);
    private static final Command VACATE = Given.directive(GRANT, 3, Directive.Action.EVICT, 10);
    private static final State PENDING = after(new Absent(), CREATE);
    private static final State RUNNING = after(
            PENDING, OFFER, STARTED, new VmCommand.Operate(VmOperation.TakeSnapshot.BY_NAME, "old"), operated(1, null));

    private static Command operated(long number, String failure) {
        return new WorkloadCommand.Reported("h", new Report.Operated(ATTEMPT, number, failure, NOON));
    }

    private static Command report(Instant cloned, Instant started, Report.VmEnd end) {
        return new WorkloadCommand.Reported("h", new Report.VmReport(ATTEMPT, NOON, cloned, null, null, started, end));
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.ofEntries(
                entry("pending", PENDING),
                entry("held", after(PENDING, new VmCommand.Hold())),
                entry("preparing", after(PENDING, OFFER)),
                entry("starting", after(PENDING, OFFER, CLONED)),
                entry("running", RUNNING),
                entry("busy", after(RUNNING, new VmCommand.Operate(new VmOperation.Reboot(1), null))),
                entry("migrating", after(RUNNING, new VmCommand.Operate(VmOperation.Migrate.BY_NAME, null))),
                entry("suspended", after(RUNNING, SUSPEND)),
                entry("paused", after(RUNNING, new VmCommand.Pause(true))),
                entry("stopping", after(RUNNING, STOP)),
                entry("deleting", after(RUNNING, DELETE)),
                entry("stopped", after(RUNNING, OFF)),
                entry("failed", after(RUNNING, CRASHED)),
                entry("deleted", after(RUNNING, DELETE, GONE)));
        Map<String, Command> commands = Map.ofEntries(
                entry("create", CREATE),
                entry("start", new VmCommand.Start()),
                entry("stop", STOP),
                entry("force", new VmCommand.Stop(0)),
                entry("delete", DELETE),
                entry("restore", new VmCommand.Restore(3)),
                entry(
                        "router",
                        new VmCommand.Set(
                                VmChangeBuilder.builder().router(false).build())),
                entry("hold", new VmCommand.Hold()),
                entry("release", new VmCommand.Release()),
                entry("pause", new VmCommand.Pause(true)),
                entry("resume", new VmCommand.Pause(false)),
                entry("resize", new VmCommand.Resize(new VmResize(null, 4, null, null, null))),
                entry("migrate", new VmCommand.Operate(VmOperation.Migrate.BY_NAME, null)),
                entry("evacuate", new Evacuate(GRANT, "h1 is draining")),
                entry("reboot", new VmCommand.Operate(new VmOperation.Reboot(1), null)),
                entry("snapshot", new VmCommand.Operate(VmOperation.TakeSnapshot.BY_NAME, "new")),
                entry("revert", new VmCommand.Operate(VmOperation.Revert.BY_NAME, "old")),
                entry("unsnap", new VmCommand.Operate(VmOperation.DeleteSnapshot.BY_NAME, "old")),
                entry("save", new VmCommand.Operate(new VmOperation.SaveDisk(0), "copy")),
                entry("refused", operated(2, "no")),
                entry("offer", OFFER),
                entry("suspend", SUSPEND),
                entry("continue", Given.directive(GRANT, 2, Directive.Action.RUN, 0)),
                entry("vacate", VACATE),
                entry("cloning", report(null, null, null)),
                entry("cloned", CLONED),
                entry("started", STARTED),
                entry("off", OFF),
                entry("crashed", CRASHED),
                entry("gone", GONE),
                entry("hostDown", new WorkloadCommand.HostLost(GRANT, false, "down")),
                entry("hostOff", new WorkloadCommand.HostLost(GRANT, true, "off")));
        Given.covers(commands, Set.of(), VmCommand.class, WorkloadCommand.class);
        Given.table(states, commands, """
                -        pending   held    preparing starting running   busy      migrating suspended paused    stopping deleting stopped  failed   deleted
                create   .         .       .         .        .         .         .         .         .         .        .        .        .        .
                router   .         .       .         .        .         .         .         .         .         .        no       .        .        no
                start    .         pending .         .        .         .         .         .         .         no       no       pending  pending  no
                stop     stopped   stopped stopping  stopping stopping  stopping  stopping  stopping  stopping  .        .        .        .        no
                force    stopped   stopped stopping  stopping stopping  stopping  stopping  stopping  stopping  =        .        .        .        no
                delete   deleted   deleted stopping  stopping stopping  stopping  stopping  stopping  stopping  =        .        stopping stopping .
                hold     held      .       no        no       no        no        no        no        no        no       no       no       no       no
                release  .         pending .         .        .         .         .         .         .         .        .        .        .        .
                restore  =         =       =         =        =         =         =         =         =         =        =        =        =        .
                pause    no        no      no        no       suspended suspended no        =         .         no       no       no       no       no
                resume   no        no      no        no       .         .         no        no        running   no       no       no       no       no
                resize   no        =       no        no       no        no        no        no        no        no       no       =        =        no
                migrate  no        no      no        no       migrating no        .         migrating migrating no       no       no       no       no
                evacuate .         .       .         .        migrating .         .         migrating migrating .        .        .        .        .
                reboot   no        no      no        no       =         .         no        =         =         no       no       no       no       no
                snapshot no        no      no        no       =         no        no        =         =         no       no       =        =        no
                revert   no        no      no        no       =         no        no        =         =         no       no       =        =        no
                unsnap   no        no      no        no       =         no        no        =         =         no       no       =        =        no
                save     no        no      no        no       no        no        no        no        no        no       no       =        =        no
                refused  .         .       .         .        .         =         running   .         .         .        .        .        .        .
                offer    preparing .       .         .        .         .         .         .         .         .        .        .        .        .
                suspend  preparing .       =         =        suspended suspended =         .         =         .        .        .        .        .
                continue preparing .       .         .        .         .         .         running   .         .        .        .        .        .
                vacate   stopping  .       stopping  stopping stopping  stopping  stopping  stopping  stopping  =        .        .        .        .
                cloning  .         .       =         .        .         .         .         .         .         .        .        .        .        .
                cloned   .         .       starting  .        .         .         .         .         .         .        .        .        .        .
                started  .         .       running   running  .         .         .         .         .         .        .        .        .        .
                off      .         .       stopped   stopped  stopped   stopped   stopped   stopped   stopped   stopped  =        .        .        .
                crashed  .         .       failed    failed   failed    failed    failed    failed    failed    failed   =        .        .        .
                hostDown .         .       .         .        .         .         .         .         .         .        .        .        .        .
                hostOff  .         .       failed    failed   failed    failed    failed    failed    failed    failed   =        .        .        .
                gone     .         .       .         .        .         .         .         .         .         .        deleted  .        .        .
                """);
    }

    @Test
    void oneLateReportYieldsEveryStepInOrder() {
        assertThat(after(PENDING, OFFER).decide(OFF, NOON).events().stream().map(StoredForms::typeOf))
                .containsExactly("cloneStarted", "cloneFinished", "started", "ended");
    }

    @Test
    void afterARestoreAVmThatIsFoundRunningIsTakenUp() {
        Attempt later = new Attempt(Workload.vm("1"), 2, 1, 9);
        State found = after(
                RUNNING,
                STOP,
                OFF,
                new WorkloadCommand.Reported(
                        "h", new Report.VmReport(later, null, null, null, null, NOON, null), true));
        assertThat(((Vm) found).view(null))
                .extracting(VmView::state, VmView::attempt)
                .containsExactly(VmState.RUNNING, 2);
    }

    @Test
    void aPreemptedVmSaysSoOnceStopped() {
        assertThat(after(RUNNING, VACATE, OFF).summary().reason()).isEqualTo("preempted: because");
    }

    @Test
    void aRestartGoesToItsDisksAndNeverClonesAfresh() {
        Vm again = (Vm) after(new Absent(), Given.createVm("1", ""), OFFER, OFF, new VmCommand.Start());
        assertThat(again.shape().host()).isEqualTo("h");
        State placed = after(again, Given.offer(Given.grant(Workload.vm("1"), 2, 9)));
        Order.StartVm order = (Order.StartVm)
                ((LinkCommand.Deliver) placed.pending().get(0).mail().command()).order();
        assertThat(order.cloned()).isTrue();
        assertThat(order.attempt().number()).isEqualTo(2);
    }

    @Test
    void aDeletedVmHoldsItsSlotUntilTheHostSaysThatItIsGone() {
        assertThat(RUNNING.decide(DELETE, NOON).mail()).doesNotContain(GRANT.giveBack());
        assertThat(after(RUNNING, DELETE).decide(OFFER, NOON).mail()).isEmpty();
        assertThat(after(RUNNING, DELETE).decide(GONE, NOON).mail()).contains(GRANT.giveBack());
    }

    @Test
    void aRestartPolicyBacksOffAndGivesUp() {
        State vm = after(new Absent(), Given.createVm("1", ",\"restart\":\"on-failure\""));
        assertThat(after(vm, OFFER, OFF).alarm()).as("after a clean power-off").isNull();
        assertThat(after(vm, OFFER, STOP, CRASHED).alarm()).as("after a stop").isNull();
        List<Long> pauses = new ArrayList<>();
        for (int boot = 1; vm.summary().status().equals("pending"); boot++) {
            Grant grant = Given.grant(Workload.vm("1"), boot, boot);
            vm = after(
                    vm,
                    Given.offer(grant),
                    new WorkloadCommand.Reported(
                            "h",
                            new Report.VmReport(
                                    new Placement(grant, boot).attempt(),
                                    null,
                                    null,
                                    null,
                                    null,
                                    NOON,
                                    Report.VmEnd.of(NOON, true, "crashed"))));
            if (vm.alarm() != null) {
                pauses.add(Duration.between(NOON, vm.alarm()).toSeconds());
                assertThat(after(vm, STOP).alarm()).isNull();
                vm = Given.atAlarm(vm);
            }
        }
        assertThat(pauses).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 512L);
    }

    @Test
    void vcpusFollowTheCpusUnlessTheyWereChosenApart() {
        Vm four = resized(after(RUNNING, OFF), 4000, null);
        assertThat(four.spec().vcpus()).isEqualTo(4);
        assertThat(resized(four, 1500, null).spec().vcpus()).isEqualTo(2);
        assertThat(resized(four, 300_000, null).spec().vcpus()).isEqualTo(255);
        Vm apart = resized(four, 2000, 4);
        assertThat(apart.spec().vcpus()).isEqualTo(4);
        assertThat(resized(apart, 8000, null).spec().vcpus()).isEqualTo(4);
    }

    private static Vm resized(State vm, long milliCpus, Integer vcpus) {
        return (Vm) after(vm, new VmCommand.Resize(new VmResize(new Cpus(milliCpus), vcpus, null, null, null)));
    }

    @Test
    void aDiskOnlyGrows() {
        State stopped = after(RUNNING, OFF);
        assertThat(stopped.decide(new VmCommand.Resize(new VmResize(null, null, null, 0, 1L << 20)), NOON)
                        .refusal()
                        .cause())
                .isEqualTo("Disk 0 has 2 MiB, and cannot shrink.");
        assertThat(stopped.decide(new VmCommand.Resize(new VmResize(null, null, null, 1, 1L << 30)), NOON)
                        .refusal()
                        .cause())
                .isEqualTo("VM 1 has no disk 1.");
        assertThat(((Vm) after(stopped, new VmCommand.Resize(new VmResize(null, null, null, null, 1L << 30))))
                        .spec()
                        .disks())
                .containsExactly(DiskSpec.of(null, 1L << 30));
    }

    @Test
    void aSnapshotIsListedOnlyOnceItsHostHasTakenIt() {
        State asked = after(RUNNING, new VmCommand.Operate(VmOperation.TakeSnapshot.BY_NAME, "new"));
        assertThat(((Vm) after(asked, operated(1, null))).snapshots())
                .as("a late answer")
                .extracting(SnapshotView::name)
                .containsExactly("old");
        assertThat(((Vm) after(asked, operated(2, "no space"))).snapshots())
                .extracting(SnapshotView::name)
                .containsExactly("old");
        assertThat(((Vm) after(
                                asked,
                                operated(2, null),
                                new VmCommand.Operate(VmOperation.DeleteSnapshot.BY_NAME, "old"),
                                operated(3, null)))
                        .snapshots())
                .extracting(SnapshotView::name)
                .containsExactly("new");
    }

    @Test
    void aLostHostTakesItsOperationWithItSoThatTheVmCanStartAgain() {
        assertThat(after(
                                RUNNING,
                                new VmCommand.Operate(new VmOperation.Reboot(1), null),
                                new WorkloadCommand.HostLost(GRANT, true, "dead"),
                                new VmCommand.Start())
                        .summary()
                        .status())
                .isEqualTo("pending");
    }

    @Test
    void afterARestoreItsOperationsAreNumberedAboveAnyThatItsHostHasSeen() {
        assertThat(((Vm) after(
                                RUNNING,
                                new VmCommand.Operate(new VmOperation.Reboot(1), null),
                                new VmCommand.Restore(3),
                                new VmCommand.Operate(VmOperation.Revert.BY_NAME, "old")))
                        .operation()
                        .number())
                .isEqualTo(3_000_001);
    }
}
