package dev.drover.agent.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.RequestReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkHistoryTest {
    @TempDir
    Path directory;

    private static Report ran(WorkHistory history, long claim) {
        Attempt attempt = new Attempt(Workload.job(Long.toString(claim)), 1, 1, claim);
        JobSpec spec = RequestReader.read("{\"command\":[\"x\"]}".getBytes(UTF_8), JobSpec.class)
                .checked();
        history.noteStart(new Order.StartJob(attempt, "ann", spec, List.of("h")));
        Report ended = new Report.JobReport(
                attempt, Instant.EPOCH, new Report.JobEnd(Instant.EPOCH, 0, null, null, null, false, null));
        history.noteEnd(ended);
        return ended;
    }

    @Test
    void aLaterReportThatItIsLostDoesNotReplaceItsEnd() throws IOException {
        WorkHistory history = new WorkHistory(directory);
        Report ended = ran(history, 7);
        history.noteEnd(new Report.JobReport(ended.attempt(), null, Report.JobEnd.lost(Instant.EPOCH, "no record")));

        WorkHistory reopened = new WorkHistory(directory);
        assertThat(reopened.endsOf(claim -> true).values()).containsExactly(ended);
        assertThat(reopened.highestClaim()).isEqualTo(7);
    }

    @Test
    void aLineThatIsTornAnywhereCostsNoOther() throws IOException {
        Report first = ran(new WorkHistory(directory), 1);
        Path ends = directory.resolve("ends.jsonl");
        String line = Files.readString(ends);
        for (int length = 0; length < line.length() - 1; length++) {
            Files.writeString(ends, line + line.substring(0, length) + "\0".repeat(length % 3));

            WorkHistory history = new WorkHistory(directory);
            Report second = ran(history, 2);
            assertThat(history.endsOf(claim -> true).values()).containsExactly(first, second);
        }
    }
}
