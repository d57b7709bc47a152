package dev.drover.server.host;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.HostFactsBuilder;
import dev.drover.protocol.Load;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.agent.Running;
import dev.drover.protocol.agent.ToServer;
import dev.drover.protocol.api.host.HostState;
import dev.drover.protocol.api.host.HostView;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LedgerCommand;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.Membership;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import dev.drover.server.policy.Conditions;
import dev.drover.server.policy.OwnerActivity;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.assignment.Policies;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostTest {
    private static final Command CONNECT = connect("first", null, false);
    private static final Command LEAVE = connect("first", null, true);
    private static final State UP = after(new Absent(), CONNECT, adopt(1, Policy.DEDICATED), propose(1));
    private static final HostFacts MEASURED =
            Given.facts(2, false).measured(new VmSupport.Storage(2, new TreeMap<>(), new TreeMap<>()), null);

    private static Command connect(String agentId, String replaces, boolean leaving) {
        return new HostCommand.Connect(
                "h", "c", new ToServer.Hello(1, agentId, replaces, null, Given.facts(2, false), leaving, null), 0);
    }

    private static Command adopt(long revision, Policy policy) {
        return new Policies.Adopt(revision, new TreeMap<>(), "default", policy);
    }

    private static Command propose(int job) {
        return new LedgerCommand.Propose(
                new Ticket(Workload.job(Integer.toString(job)), 1), Given.shape(Workload.Kind.JOB, Given.ONE_CPU));
    }

    private static Command judge(long epoch, HostState state) {
        return new HostCommand.ReportSilence(epoch, state, null, NOON);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, State> states = Map.of(
                "up",
                UP,
                "full",
                after(UP, propose(2)),
                "owned",
                after(UP, new LedgerCommand.OwnerIs(2, true, "typing")),
                "draining",
                after(UP, new HostCommand.Drain(0L)),
                "off",
                after(UP, judge(1, HostState.DOWN), new HostCommand.DeclareOff("ann")),
                "suspect",
                after(UP, judge(1, HostState.SUSPECT)),
                "down",
                after(UP, judge(1, HostState.DOWN)),
                "shutDown",
                after(new Absent(), LEAVE),
                "asleep",
                PowerTest.ASLEEP);
        Map<String, Command> commands = Map.ofEntries(
                Map.entry("connect", CONNECT),
                Map.entry("expect", new HostCommand.Expect("h", 5, true)),
                Map.entry("measured", new HostCommand.UpdateFacts(1, MEASURED)),
                Map.entry("oldFacts", new HostCommand.UpdateFacts(0, MEASURED)),
                Map.entry("fenced", new HostCommand.Fenced(1, null)),
                Map.entry("sinceBackup", new HostCommand.SinceBackup(1, new ToServer.SinceBackup(List.of(), true))),
                Map.entry("leave", LEAVE),
                Map.entry("reconcile", digest()),
                Map.entry("recheck", new LedgerCommand.Recheck(1, 1)),
                Map.entry("drain", new HostCommand.Drain(0L)),
                Map.entry("alarm", new Command.Alarm()),
                Map.entry("resume", new HostCommand.Resume()),
                Map.entry("declareOff", new HostCommand.DeclareOff("ann")),
                Map.entry("remove", new HostCommand.Remove()),
                Map.entry("note", new HostCommand.Note("new fan due")),
                Map.entry("lacks", new LedgerCommand.Lacks("ann", "it lacks a mount", NOON)),
                Map.entry("rouse", new LedgerCommand.WakeUp("work")),
                Map.entry("member", new LedgerCommand.MemberOf("san", new Membership(1, Membership.Standing.IN))),
                Map.entry("restore", new HostCommand.Restore(5)),
                Map.entry("stranger", connect("second", null, false)),
                Map.entry("successor", connect("second", "first", false)),
                Map.entry("heard", judge(1, HostState.UP)),
                Map.entry("quiet", judge(1, HostState.SUSPECT)),
                Map.entry("silent", judge(1, HostState.DOWN)),
                Map.entry("oldLink", judge(0, HostState.DOWN)),
                Map.entry("propose", propose(3)),
                Map.entry("proposeAgain", propose(1)),
                Map.entry(
                        "proposeVm",
                        new LedgerCommand.Propose(
                                new Ticket(Workload.vm("1"), 1), Given.shape(Workload.Kind.VM, Given.ONE_CPU))),
                Map.entry("ownerHere", new LedgerCommand.OwnerIs(2, true, "typing")),
                Map.entry("ownerGone", new LedgerCommand.OwnerIs(2, false, "quiet")),
                Map.entry("sample", new HostCommand.Sampled(OwnerActivity.NONE, List.of(), null)),
                Map.entry("label", new HostCommand.Label(Map.of("a", "b"), List.of())),
                Map.entry("adopt", adopt(2, Given.policy("START=false"))),
                Map.entry("oldAdopt", adopt(0, Given.policy("START=false"))),
                Map.entry("extend", new LedgerCommand.Extend(1, 1, 1, 60)),
                Map.entry("reclaim", new LedgerCommand.Reclaim(1, 1, null)),
                Map.entry("oldReclaim", new LedgerCommand.Reclaim(1, 0, null)));
        Given.covers(commands, Set.of(), HostCommand.class, LedgerCommand.class);
        Given.table(states, commands, """
                -            up      full    owned   draining suspect down    off shutDown asleep
                connect      =       =       =       =        up      up      up  up       up
                leave        down    down    down    down     down    =       =   =        down
                stranger     .       .       .       .        .       .       .   up       up
                successor    =       =       =       =        up      up      up  up       up
                heard        .       .       .       .        up      up      .   .        .
                quiet        suspect suspect suspect suspect  .       suspect .   .        .
                silent       down    down    down    down     down    .       .   .        .
                oldLink      .       .       .       .        .       .       .   .        .
                reconcile    .       .       .       .        .       .       .   .        .
                recheck      .       .       .       .        .       .       .   .        .
                fenced       .       .       .       .        .       =       .   .        .
                sinceBackup  .       .       .       .        .       .       .   .        .
                propose      =       .       .       .        .       .       .   .        .
                proposeAgain .       .       .       .        .       .       .   .        .
                proposeVm    .       .       .       .        .       .       .   .        .
                ownerHere    =       .       .       =        =       =       =   .        .
                ownerGone    .       .       =       .        .       .       .   .        .
                sample       .       .       .       .        .       .       .   .        .
                label        =       =       =       =        =       =       =   =        =
                adopt        =       =       =       =        =       =       =   =        =
                oldAdopt     .       .       .       .        .       .       .   =        .
                reclaim      =       =       =       =        =       =       =   .        .
                extend       =       =       =       =        =       =       =   .        .
                oldReclaim   .       .       .       .        .       .       .   .        .
                drain        =       =       =       .        =       =       =   =        =
                alarm        .       .       .       =        .       .       .   .        .
                resume       .       .       .       =        .       .       .   .        .
                declareOff   no      no      no      no       down    =       .   =        down
                remove       no      no      no      no       no      no      no  removed  removed
                restore      =       =       =       =        =       =       =   =        =
                expect       =       =       =       =        =       =       =   =        =
                member       =       =       =       =        =       =       =   =        =
                rouse        .       .       .       .        =       =       =   =        =
                note         =       =       =       =        =       =       =   =        =
                lacks        =       =       =       =        =       =       =   =        =
                measured     =       =       =       =        =       =       .   .        =
                oldFacts     .       .       .       .        .       .       .   .        .
                """);
    }

    @Test
    void newFactsTakeEffectOnTheSameLinkAndOnlyFreeSpaceIsLeftOutOfTheHistory() {
        Command failing = new HostCommand.UpdateFacts(
                1,
                HostFactsBuilder.builder(MEASURED)
                        .healthFault("no scratch disk")
                        .build());
        Host host = (Host) after(UP, failing);

        assertThat(host.liveness()).isEqualTo(((Host) UP).liveness());
        assertThat(host.decide(propose(2), NOON).events()).isEmpty();
        assertThat(UP.decide(failing, NOON).events())
                .singleElement()
                .matches(event -> event.isNews() && "no scratch disk".equals(event.why()));
        assertThat(UP.decide(new HostCommand.UpdateFacts(1, MEASURED), NOON).events())
                .singleElement()
                .matches(event -> !event.isNews());
    }

    @Test
    void aClaimTakesTheLowestFreeSlotWithAHigherNumber() {
        Host host = (Host) after(UP, propose(2), new LedgerCommand.Reclaim(1, 1, null), propose(3));
        assertThat(host.ledger().grants().get(1))
                .extracting(Grant::claim, grant -> grant.ticket().workload())
                .containsExactly(3L, Workload.job("3"));
    }

    @Test
    void theLowestFreeSlotStandsForTheRemainderWhileThereIsOne() {
        assertThat(((Host) UP).shownSlots()).containsExactly(1, 2);
        assertThat(((Host) UP).remainderFor(2).cpus()).isEqualTo(Cpus.ONE);
        assertThat(((Host) after(UP, propose(2))).shownSlots()).containsExactly(1, 2);
    }

    @Test
    void aNewHostTakesNoWorkUntilItKnowsItsPolicy() {
        assertThat(after(new Absent(), CONNECT).decide(propose(1), NOON).events())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0.0,0.0,0.0", "0.6,0.0,0.6", "1.75,0.75,1.0"})
    void theOwnersLoadGoesToTheFreePartFirst(double ownerLoad, double busyShare, double freeShare) {
        LoadSample.SlotUse use = new LoadSample.SlotUse(
                new Attempt(Workload.job("1"), 1, 1, 1), new Load(1, 0.9), 0, 0, 0, 1, List.of(), null);
        List<Mail> mail = UP.decide(
                        new HostCommand.Sampled(new OwnerActivity(ownerLoad, 0, 0, 0, 0, 0), List.of(use), null), NOON)
                .mail();
        assertThat(((SlotCommand.Claim) mail.get(0).command()).conditions())
                .extracting(Conditions::load, Conditions::ownerShare)
                .containsExactly(0.9, busyShare);
        assertThat(((SlotCommand.CheckOwner) mail.get(1).command()).conditions())
                .extracting(Conditions::load, Conditions::ownerShare)
                .containsExactly(0.0, freeShare);
    }

    @Test
    void aSlowLinkIsFlaggedAndReconnectsAreCounted() {
        Host host = (Host) after(UP, CONNECT, CONNECT);
        assertThat(host.view(new HostTelemetry(NOON, 251.0, null, null)))
                .extracting(HostView::slowLink, HostView::reconnects)
                .containsExactly(true, 2L);
        assertThat(host.view(new HostTelemetry(NOON, 250.0, null, null)).slowLink())
                .isFalse();
    }

    @Test
    void skewAllowsForTheTimeUnderWay() {
        assertThat(HostTelemetry.UNKNOWN
                        .with(new ToServer.Heartbeat(1, 200.0, NOON.plusSeconds(5)), NOON)
                        .clockSkewMillis())
                .isEqualTo(5100);
    }

    @Test
    void aNewConnectionWakesItsWorkOnlyIfThatMayHaveBeenGivenUp() {
        assertThat(sent(UP, CONNECT)).containsExactly("Accept");
        assertThat(sent(after(UP, judge(1, HostState.DOWN)), CONNECT)).containsExactly("Accept", "Claim", "Wake");
    }

    @Test
    void aDigestWakesOnlyWhatDiffersFromTheLedger() {
        Digest.Entry granted = new Digest.Entry(new Attempt(Workload.job("1"), 1, 1, 1), Digest.Phase.RUNNING);
        Digest.Entry givenUp = new Digest.Entry(new Attempt(Workload.job("9"), 1, 2, 0), Digest.Phase.RUNNING);

        assertThat(sent(UP, digest(granted))).isEmpty();
        assertThat(sent(UP, digest())).containsExactly("Claim", "Wake");
        assertThat(sent(UP, digest(granted, givenUp))).containsExactly("Check");
    }

    private static Command digest(Digest.Entry... attempts) {
        return new HostCommand.Reconcile(1, new Digest(List.of(attempts)));
    }

    private static List<String> sent(State host, Command command) {
        return Given.names(host.decide(command, NOON).mail().stream());
    }

    @ParameterizedTest
    @CsvSource({
        "OPEN,9,DOWN,UP", "OPEN,10,UP,SUSPECT", "OPEN,60,SUSPECT,DOWN", "CLOSED,0,UP,SUSPECT", "CLOSED,0,DOWN,DOWN",
        "NEVER_OPEN,9,UP,UP", "NEVER_OPEN,0,SUSPECT,SUSPECT", "NEVER_OPEN,10,UP,SUSPECT", "NEVER_OPEN,10,DOWN,DOWN",
                "NEVER_OPEN,60,UP,DOWN"
    })
    void silenceIsJudged(Silence.Line line, int seconds, HostState recorded, HostState verdict) {
        assertThat(new Silence(seconds, line).verdict(recorded)).isEqualTo(verdict);
    }

    private static Command since(boolean complete, Running... running) {
        return new HostCommand.SinceBackup(2, new ToServer.SinceBackup(List.of(running), complete));
    }

    private static Command connectHaving(long highestClaim, long restoreEpoch) {
        return new HostCommand.Connect(
                "h",
                "c",
                new ToServer.Hello(1, "first", null, null, Given.facts(2, false), false, highestClaim),
                restoreEpoch);
    }

    @Test
    void anAgentThatIsAheadOfTheLedgerIsNotLetIn() {
        assertThat(UP.decide(connectHaving(2, 0), NOON))
                .isEqualTo(Decision.send(new Mail(Address.link("h"), new LinkCommand.Ahead("c", 2))));
        assertThat(UP.decide(connectHaving(1, 0), NOON).events()).hasSize(1);
    }

    @Test
    void afterARestoreItTakesNoWorkUntilItsAgentHasReportedAndThenCountsWhatItFound() {
        Running stray = new Running(new Attempt(Workload.job("9"), 1, 2, 2), "ann", Given.ONE_CPU, "default");
        Host awaited = (Host) after(UP, connectHaving(2, 5), since(false));
        assertThat(awaited.isAwaitedAfterRestore()).isTrue();
        assertThat(awaited.capacity().open()).isFalse();

        Host heard = (Host) after(awaited, since(true, stray));
        assertThat(heard.isAwaitedAfterRestore()).isFalse();
        assertThat(heard.capacity().free().cpus().millis()).isZero();
        assertThat(((Host) after(heard, judge(2, HostState.DOWN))).workInDoubt())
                .contains(Workload.job("9"));
        assertThat(((Host) after(heard, since(true))).ledger().forgotten()).isNull();
        // The stray has ended, and its job has yet to record that. A second rewind must ask after it again.
        assertThat(((Host) after(heard, since(false), connectHaving(2, 6)))
                        .ledger()
                        .restored()
                        .hasForgotten(2))
                .isTrue();
    }

    @Test
    void afterARestoreAGrantIsOfferedOnlyIfItsAgentHasTheWork() {
        State connected = after(UP, connectHaving(2, 5));
        Digest.Entry running = new Digest.Entry(new Attempt(Workload.job("1"), 1, 1, 1), Digest.Phase.RUNNING);

        assertThat(sent(UP, connectHaving(1, 5))).doesNotContain("Claim");
        assertThat(after(connected, judge(2, HostState.DOWN)).pending())
                .extracting(message -> message.mail().command().getClass().getSimpleName())
                .doesNotContain("Unused", "Claim");
        State heard = after(connected, since(true));
        assertThat(after(heard, judge(2, HostState.DOWN)).pending())
                .extracting(message -> message.mail().command().getClass().getSimpleName())
                .contains("Unused")
                .doesNotContain("Claim");
        assertThat(sent(connected, new HostCommand.Sampled(OwnerActivity.NONE, List.of(), null)))
                .doesNotContain("Claim");
        assertThat(sent(connected, new HostCommand.Reconcile(2, new Digest(List.of()))))
                .as("the agent may yet say that the work ran and ended")
                .containsExactly("Wake");
        assertThat(sent(heard, new HostCommand.Reconcile(2, new Digest(List.of()))))
                .containsExactly("Unused", "Wake");
        assertThat(sent(connected, new HostCommand.Reconcile(2, new Digest(List.of(running)))))
                .containsExactly("Claim");
    }
}
