package dev.drover.agent.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProcessesTest {
    @TempDir
    Path proc;

    private void process(long pid, String name, long parent, String children) throws IOException {
        Files.writeString(
                Files.createDirectories(proc.resolve(pid + "/task/" + pid)).resolve("children"), children);
        Files.writeString(
                proc.resolve(pid + "/stat"),
                "%d (%s) S %d 0 0 0 -1 0 0 0 0 0 3 4 5 6 20 0 1 0 99 0 2 0 0\n".formatted(pid, name, parent));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWalkPassesOverVanishedProcessesAndReusedPids(boolean kernelListsChildren) throws IOException {
        if (kernelListsChildren) {
            Files.createFile(Files.createDirectory(proc.resolve("thread-self")).resolve("children"));
        }
        process(10, "root", 1, "11 12 13 15 ");
        process(11, ") R 1 (\n", 10, "14 ");
        process(13, "stranger", 1, "");
        process(14, "", 11, "");
        Files.createFile(Files.createDirectory(proc.resolve("15")).resolve("stat"));
        Processes processes = new Processes(proc);

        assertThat(processes.tree(processes.find(10).orElseThrow(), any -> true))
                .allMatch(process -> process.ownTicks() == 7 && process.reapedTicks() == 11)
                .extracting(ProcessStat::name)
                .containsExactly("root", ") R 1 (\n", "");
        assertThat(processes.find(new ProcessStat.Id(10, 98))).isEmpty();
    }
}
