package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.MergePatch;
import dev.drover.server.Given;
import dev.drover.server.dispatch.Admission;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.Submitter;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.State;
import java.time.Instant;
import java.time.YearMonth;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;

class AccountsTest {
    private static final long HOUR = 3600;

    @Test
    void theShareFollowsTheTreeAndNotTheNumberOfUsers() {
        Floor floor = new Floor(1, 12)
                .account("{'name':'science','share':2}")
                .account("{'name':'arts'}")
                .account("{'name':'a','parent':'science','share':3}")
                .account("{'name':'b','parent':'science'}");
        floor.job("x", ",'cpus':12", 1);
        for (int i = 0; i < 12; i++) {
            floor.job("one", ",'account':'a'", HOUR);
            floor.job("two", ",'account':'b'", HOUR);
            floor.job("user" + i, ",'account':'arts'", HOUR);
        }
        floor.pass(2);
        assertThat(floor.runs.stream()
                        .skip(1)
                        .collect(
                                Collectors.groupingBy(run -> run.shape().payer().account(), Collectors.counting())))
                .isEqualTo(Map.of("a", 6L, "b", 2L, "arts", 4L));
    }

    @Test
    void aJobStartsOnlyIfTheBudgetCoversItsWalltimeBesideThoseThatRun() {
        Floor floor =
                new Floor(1, 16).account("{'name':'top','budgetHours':10}").account("{'name':'lab','parent':'top'}");
        String sixHours = ",'account':'lab','cpus':2,'walltimeSeconds':" + 3 * HOUR;
        floor.job("ann", sixHours, HOUR);
        Workload second = floor.job("bob", sixHours, 3 * HOUR);
        assertThat(floor.why(second))
                .isEqualTo(
                        "the budget of the account top has 4 hours left beyond what its running jobs may take, and its walltime comes to 6 hours");

        floor.pass(HOUR);
        assertThat(floor.startOf(second)).isEqualTo(HOUR);
        floor.job("ann", ",'account':'lab'", 3 * HOUR);
        floor.pass(3 * HOUR);
        Workload vm = floor.vm(new Payer("ann", "lab"), 1, HOUR);
        assertThat(floor.why(vm)).isEqualTo("the account top has spent its budget of 10 hours");
        assertThat(floor.planner.accounts(floor.now).get("top").spentHours()).isCloseTo(11, Offset.offset(1e-6));
    }

    @Test
    void whatADeletedAccountSpentStillCountsAgainstThoseThatWereAboveIt() {
        Floor floor = new Floor(1, 4)
                .account("{'name':'top'}")
                .account("{'name':'mid','parent':'top'}")
                .account("{'name':'low','parent':'mid'}");
        floor.job("ann", ",'account':'low'", HOUR);
        floor.pass(HOUR);
        floor.rule(new AccountRequest.Remove("low")).rule(new AccountRequest.Remove("mid"));
        assertThat(floor.planner.accounts(floor.now).get("top").spentHours()).isEqualTo(1);
        assertThat(floor.rules().withThoseBelow("top")).containsExactly("top", "low", "mid");
        assertThat(floor.rule(new AccountRequest.Remove("top")).rules().formerParents())
                .isEmpty();
    }

    @Test
    void anExclusiveJobIsToldOfTheLimitThatAWholeHostWouldPass() {
        Floor floor = new Floor(1, 8).account("{'name':'lab','limits':{'cpus':4}}");
        assertThat(floor.why(floor.job("ann", ",'account':'lab','exclusive':true", 1)))
                .isEqualTo("the account lab may have at most 4 CPUs, so it asks for too much, as it takes whole hosts");
    }

    @Test
    void aMonthsBudgetStartsAfreshAndWaitsForWhatWasSpentBeforeTheSchedulerBegan() {
        Floor floor = new Floor(1, 4).account("{'name':'lab','budgetHours':5,'budgetPeriod':'month'}");
        floor.planner.budgetsKnown(false);
        Workload job = floor.job("ann", ",'account':'lab'", HOUR);
        assertThat(floor.why(job)).contains("is reading what the account lab has spent");
        floor.planner.rememberSpent("lab", YearMonth.of(1970, 1), new Amount(HOUR, 0, HOUR / 2.0), 0);
        floor.planner.budgetsKnown(true);
        floor.pass(30 * 24 * HOUR);
        assertThat(floor.why(job)).isEqualTo("the account lab has spent its budget of 5 hours for this month");
        floor.pass(24 * HOUR);
        assertThat(floor.startOf(job)).isEqualTo(31 * 24 * HOUR);
    }

    @Test
    void aLargeJobIsNotStarvedOfASharedLimitAndHoldsUpNothingThatDrawsOnAnother() {
        Floor floor = new Floor(1, host -> new Resources(new Cpus(64_000), 1L << 40, 8))
                .account("{'name':'lab','limits':{'gpus':2}}");
        String gpu = ",'account':'lab','gpus':";
        floor.job("ann", gpu + 1, 100);
        floor.job("ann", gpu + 1, 150);
        Workload large = floor.job("bob", gpu + 2, 100);
        Workload small = floor.job("ann", gpu + 1, 100);
        Workload noGpu = floor.job("ann", ",'account':'lab'", 100);
        floor.pass(120);
        assertThat(floor.why(small))
                .isEqualTo("the account lab may have at most 2 GPUs, and " + large + " is ahead of it");
        floor.pass(1000);
        assertThat(Stream.of(noGpu, large, small).map(floor::startOf)).containsExactly(0L, 150L, 250L);
    }

    @Test
    void workThatNoHostWillHaveRoomForKeepsNoLicenceIdle() {
        Floor floor = new Floor(1, 4).pool("solver", 2);
        floor.vm(1);
        floor.job("ann", ",'pools':{'solver':1}", 100);
        floor.job("bob", ",'cpus':4,'pools':{'solver':2}", 100);
        floor.pass(1);
        assertThat(floor.startOf(floor.job("ann", ",'pools':{'solver':1}", 100)))
                .isEqualTo(1);
    }

    @Test
    void aQosGivesItsPriorityAndTheJobCountsInBothQueues() {
        Floor floor = new Floor(1, 2)
                .queue("{\"name\":\"urgent\",\"priority\":9}")
                .queue("{\"name\":\"few\",\"maxRunning\":1}");
        floor.job("x", ",'cpus':2", 10);
        Workload plain = floor.job("ann", "", 100);
        Workload first = floor.job("bob", ",'queue':'few','qos':'urgent'", 100);
        Workload capped = floor.job("cy", ",'queue':'few','qos':'urgent'", 100);
        floor.pass(20);
        assertThat(floor.why(capped)).isEqualTo("the queue few may have at most 1 jobs running");
        assertThat(floor.runs.stream().skip(1).map(run -> run.ticket().workload()))
                .containsExactly(first, plain);
    }

    @Test
    void aQosAloneKeepsToTheLimitsOfTheDefaultQueue() {
        Admission admission = Given.admission(
                new Floor(1, 8)
                        .queue("{\"name\":\"default\",\"limits\":{\"cpus\":2,\"walltimeSeconds\":60}}")
                        .queue("{\"name\":\"long\",\"limits\":{\"walltimeSeconds\":600}}")
                        .rules(),
                "ann");

        assertThat(admission.of(Given.jobSpec(",\"qos\":\"long\""), null))
                .extracting(JobSpec::queueName, JobSpec::walltimeSeconds)
                .containsExactly("default", 60L);
        assertThatThrownBy(() -> admission.of(Given.jobSpec(",\"qos\":\"long\",\"cpus\":4"), null))
                .hasMessageContaining("The queue default allows a job at most");
    }

    @Test
    void aJobThatIsPutFirstPassesHigherQueuesAndPreemptsNothing() {
        Floor floor = new Floor(1, 1)
                .queue("{\"name\":\"urgent\",\"priority\":1000}")
                .queue("{\"name\":\"fill\",\"preemptible\":true}");
        floor.job("x", ",'queue':'fill','rerunnable':true", 100);
        Workload first = floor.job("x", ",'queue':'fill','rerunnable':true,'first':true", 100);
        floor.pass(50);
        assertThat(floor.preempted).isEmpty();
        floor.pass(51);
        floor.job("bob", ",'queue':'urgent'", 100);
        floor.pass(50);
        assertThat(floor.startOf(first)).isEqualTo(100);
        assertThat(floor.preempted).isEmpty();
    }

    @Test
    void gpusOfNoNamedTypeAreCountedAsTheTypeThatTheyGet() {
        Floor floor = new Floor(
                1, host -> new Resources(new Cpus(8000), 1L << 40, 3).plus(Map.of("gpu:a100", 1L, "gpu:t4", 2L)));
        floor.job("ann", ",'gpus':2", 100);
        Workload t4 = floor.job("ann", ",'resources':{'gpu:t4':1},'walltimeSeconds':10", 10);
        Workload none = floor.job("bob", ",'resources':{'gpu:h100':1}", 10);
        assertThat(floor.runs.get(0).shape().needs().typedGpus()).isEqualTo(Map.of("gpu:t4", 2L));
        assertThat(floor.why(none)).startsWith("no host has 1 CPU, 1 gpu:h100");
        floor.pass(200);
        assertThat(floor.startOf(t4)).isEqualTo(100);
    }

    @Test
    void workIsChargedToAnAccountOfItsOwnersAndKeptOutOfWhatIsClosedToIt() {
        SchedulingRules rules = new Floor(1, 1)
                .account("{'name':'all','members':['@staff']}")
                .account("{'name':'lab','parent':'all','members':['ann'],'limits':{'memoryBytes':4294967296}}")
                .account("{'name':'own','defaultFor':['bob']}")
                .queue("{\"name\":\"q\",\"users\":[\"account:all\",\"@wheel\"]}")
                .reserve("r", 10, 10, "'cpus':1,'accounts':['all']")
                .rules();
        JobSpec job = Given.jobSpec("");
        JobSpec inQueue = Given.jobSpec(",\"queue\":\"q\"");

        assertThat(Given.admission(rules, "ann", "@staff").of(inQueue, null))
                .extracting(JobSpec::account, JobSpec::memoryBytes)
                .containsExactly("lab", 1L << 30);
        assertThat(Given.admission(rules, "bob", "@staff").of(job, null).account())
                .isEqualTo("own");
        assertThat(Given.admission(rules, "bob", "@wheel").of(inQueue, null).account())
                .isEqualTo("own");
        assertThat(Given.admission(rules, "cy", "@staff")
                        .of(Given.jobSpec(",\"reservation\":\"r\""), null)
                        .account())
                .isEqualTo("all");
        Map.of(
                        "",
                        "cy is a member of no account",
                        ",\"account\":\"lab\"",
                        "not a member of the account lab",
                        ",\"account\":\"lba\"",
                        "no account 'lba'",
                        ",\"origin\":{\"system\":\"slurm\",\"dir\":\"/\",\"account\":\"lab\"}",
                        "not a member")
                .forEach((fields, why) -> assertThatThrownBy(
                                () -> Given.admission(rules, "cy").of(Given.jobSpec(fields), null))
                        .hasMessageContaining(why));
        Map.of(
                        ",\"queue\":\"q\"",
                        "not open to bob",
                        ",\"qos\":\"q\",\"queue\":\"default\"",
                        "not open to bob",
                        ",\"reservation\":\"r\"",
                        "is not for bob",
                        ",\"first\":true",
                        "Only an operator")
                .forEach((fields, why) -> assertThatThrownBy(
                                () -> Given.admission(rules, "bob").of(Given.jobSpec(fields), null))
                        .hasMessageContaining(why));

        JobSpec before = Given.admission(rules, "bob").of(job, null);
        JobSpec moved = new Admission(rules, new Submitter("bob", Set.of(), true))
                .of(Given.read("{'queue':'q'}", JobChange.class).applyTo(before), before);
        assertThat(Given.admission(rules, "bob")
                        .of(Given.read("{'name':'n'}", JobChange.class).applyTo(moved), moved)
                        .queue())
                .isEqualTo("q");
        assertThatThrownBy(() -> Given.admission(rules, "bob")
                        .of(Given.read("{'cpus':2}", JobChange.class).applyTo(moved), moved))
                .hasMessageContaining("not open to bob");
        assertThat(rules.tree().entriesFor(new Submitter("ann", Set.of("@x"), false)))
                .containsExactly("*", "@x", "account:all", "account:lab", "ann");
    }

    @Test
    void theTreeHasNoCircleNoOrphanAndOneDefaultForEachUser() {
        State book = Given.after(
                SchedulingSettings.UNTOUCHED,
                add("{'name':'a','defaultFor':['ann']}"),
                add("{'name':'b','parent':'a','defaultFor':['ann']}"));
        assertThat(((SchedulingSettings) book).rules().accounts().get("a"))
                .extracting(AccountSpec::listed, AccountSpec::defaults)
                .containsExactly(List.of("ann"), List.of());
        Map.of(
                        new AccountRequest.Alter("a", new MergePatch("{\"parent\":\"b\"}")),
                        "below itself",
                        add("{'name':'c','parent':'z'}"),
                        "no account 'z'",
                        new AccountRequest.Remove("a"),
                        "b is below a",
                        add("{'name':'a'}"),
                        "already exists")
                .forEach((request, why) -> assertThat(
                                book.decide(request, Instant.EPOCH).refusal().cause())
                        .contains(why));
    }

    private static AccountRequest add(String json) {
        return new AccountRequest.Add(Given.read(json, AccountSpec.class).checked());
    }
}
