package dev.drover.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.agent.job.state.LiveJob;
import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.job.transfer.FileStager;
import dev.drover.agent.job.transfer.Undelivered;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With no patience at all, which stands for the day that an agent has. */
class CouriersTest {
    private static final JobRecord RECORD = JobRecord.of(new Attempt(Workload.job("1"), 1, 1, 1))
            .add("owner", Rig.ME)
            .add("ownAccount", "yes");

    @TempDir
    Path directory;

    private FileStager stager(IOException... failures) throws IOException {
        Iterator<IOException> next = List.of(failures).iterator();
        ArchiveStore archives = new ArchiveStore() {
            @Override
            public InputStream inputs(Attempt attempt) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void deliver(Attempt attempt, Path outputs) throws IOException {
                if (next.hasNext()) {
                    throw next.next();
                }
            }
        };
        JobStore store = new JobStore(directory.resolve("jobs"));
        Files.writeString(store.directory().resolve(JobStore.outputs("1-1")), "hay");
        return new FileStager(
                store.directory(), archives, new Undelivered(directory.resolve("undelivered")), Duration.ZERO);
    }

    private static Optional<FileStager.Failure> deliver(FileStager stager) {
        CompletableFuture<Optional<FileStager.Failure>> outcome = new CompletableFuture<>();
        stager.deliver(new LiveJob(RECORD, false, null), outcome::complete);
        return outcome.join();
    }

    @Test
    void outputsWaitForAServerHoweverLongNoneIsThere() throws IOException {
        try (FileStager stager = stager(new ArchiveStore.UnreachableException("nothing answers"))) {
            assertThat(deliver(stager)).isEmpty();
        }
    }

    @Test
    void outputsThatServersKeepFailingToTakeGoToTheirOwner() throws IOException {
        try (FileStager stager = stager(new IOException("the database is full"))) {
            assertThat(deliver(stager))
                    .contains(new FileStager.Failure(FileStager.Cause.OUTAGE, "the database is full"));

            CompletableFuture<Path> place = new CompletableFuture<>();
            stager.keep(RECORD, place::complete);
            assertThat(place.join()).hasParent(directory.resolve("undelivered")).hasContent("hay");
        }
    }
}
