package dev.drover.agent.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ProcessTreeCpuTest {

    private static ProcessStat process(long pid, long own, long reaped) {
        return new ProcessStat(new ProcessStat.Id(pid, 0), "p", "S", 1, 1, own, reaped, 0);
    }

    private static ProcessTreeCpu next(ProcessTreeCpu family, ProcessStat... now) {
        return family.next(List.of(now), process -> false);
    }

    private final ProcessTreeCpu two = next(ProcessTreeCpu.EMPTY, process(1, 10, 0), process(2, 100, 0));

    @Test
    void aReapedChildAddsOnlyItsLastStretch() {
        assertThat(next(two, process(1, 10, 130)).ticks()).isEqualTo(140);
    }

    @Test
    void alsoWhenItsParentWasReadJustBeforeItReaped() {
        ProcessTreeCpu between = next(two, process(1, 10, 0));

        assertThat(between.ticks()).isEqualTo(110);
        assertThat(next(between, process(1, 10, 130)).ticks()).isEqualTo(140);
    }

    @Test
    void aChildThatNobodyReapsStaysChargedAndHidesNoLaterOne() {
        ProcessTreeCpu later = next(next(two, process(1, 10, 0)), process(1, 10, 0));

        assertThat(next(later, process(1, 10, 50)).ticks()).isEqualTo(160);
    }

    @Test
    void aReusedPidIsAnotherProcess() {
        ProcessStat successor = new ProcessStat(new ProcessStat.Id(2, 77), "p", "S", 1, 1, 5, 0, 0);

        assertThat(next(two, process(1, 10, 100), successor).ticks()).isEqualTo(115);
    }

    @Test
    void aMemberChargedElsewhereIsNotCountedWhenItIsReaped() {
        ProcessTreeCpu withGuest = ProcessTreeCpu.EMPTY.next(
                List.of(process(1, 10, 0), process(2, 100, 0)), process -> process.pid() == 2);

        assertThat(next(withGuest, process(1, 10, 103)).ticks()).isEqualTo(13);
    }
}
