package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.job.OrderRule.Step;
import dev.drover.agent.job.state.Tombstones;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report.JobEnd;
import dev.drover.protocol.agent.Report.JobReport;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderRuleTest {
    private static final Attempt JOB = new Attempt(Workload.job("7"), 1, 2, 50);

    @ParameterizedTest
    @CsvSource({
        "unknown,              START,       END_UNSTARTED, END_LOST,    FORGET",
        "earlier claim buried, START,       END_UNSTARTED, END_LOST,    FORGET",
        "another slot moved,   START,       END_UNSTARTED, END_LOST,    FORGET",
        "live,                 REPORT,      STOP,          REPORT,      IGNORE",
        "live under a later,   REPORT,      STOP,          REPORT,      IGNORE",
        "ended,                REPORT,      REPORT,        REPORT,      FORGET",
        "forgotten,            REPORT_OVER, REPORT_OVER,   REPORT_OVER, FORGET",
        "slot moved on,        REPORT_OVER, REPORT_OVER,   REPORT_OVER, FORGET"
    })
    void everyStateAnswersEveryOrder(String state, Step start, Step stop, Step check, Step forget) {
        List<JobReport> held = switch (state) {
            case "live", "live under a later" -> List.of(new JobReport(JOB, null, null));
            case "ended" ->
                List.of(new JobReport(JOB, null, new JobEnd(Instant.EPOCH, 0, null, null, null, false, null)));
            case "slot moved on" -> List.of(new JobReport(other(2, 51), null, null));
            case "another slot moved" -> List.of(new JobReport(other(3, 51), null, null));
            default -> List.of();
        };
        Tombstones tombstones = switch (state) {
            case "forgotten" -> Tombstones.NONE.with(JOB).with(other(2, 49));
            case "live under a later" -> Tombstones.NONE.with(other(2, 51));
            case "earlier claim buried" -> Tombstones.NONE.with(other(2, 49)).with(other(3, 51));
            default -> Tombstones.NONE;
        };

        assertThat(Stream.of(
                                new Order.StartJob(JOB, "ada", null, List.of("h")),
                                new Order.Stop(JOB, 1),
                                new Order.Check(JOB),
                                new Order.Forget(JOB),
                                new Order.DeleteVm(JOB, null))
                        .map(order -> OrderRule.decide(order, held, tombstones)))
                .containsExactly(start, stop, check, forget, Step.IGNORE);
    }

    private static Attempt other(int slot, long claim) {
        return new Attempt(Workload.job("8"), 1, slot, claim);
    }
}
