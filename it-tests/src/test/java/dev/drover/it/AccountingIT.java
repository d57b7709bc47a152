package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job is charged what its burner says that it burned, however that tries to get away. */
class AccountingIT {
    private static final List<String> CASES = List.of("child", "escapee-exits", "escapee-stays", "escapee-at-once");

    /** It counts its own CPU time, so a busy host makes it slower and no less exact. */
    private static final String BURNER = """
            #include <stdio.h>
            #include <stdlib.h>
            #include <time.h>
            #include <unistd.h>

            int main(int count, char **arguments) {
                while (clock() < 3 * CLOCKS_PER_SEC) {
                    for (volatile int i = 0; i < 100000; i++) {}
                }
                FILE *report = fopen(arguments[1], "w");
                fprintf(report, "%d %f\\n", getpid(), (double)clock() / CLOCKS_PER_SEC);
                fclose(report);
                sleep(atoi(arguments[2]));
            }
            """;

    private static final String JOB = """
            fifo=$TMPDIR/report
            mkfifo "$fifo"
            [ "$CASE" = escapee-at-once ] || sleep 1
            case $CASE in
              child) ./burner "$fifo" 0 & ;;
              escapee-exits) (setsid env -i ./burner "$fifo" 0 &) > /dev/null 2>&1 & ;;
              *) (setsid env -i ./burner "$fifo" 600 &) > /dev/null 2>&1 & ;;
            esac
            read -r report < "$fifo"
            wait
            echo "$report"
            sleep 1
            """;

    @ParameterizedTest(name = "with cgroups, if this account may make them: {0}")
    @ValueSource(booleans = {true, false})
    void everyBurnerIsChargedAndEndsWithItsJob(boolean cgroups) throws IOException {
        try (Site site = new Site()) {
            Files.writeString(site.scratch.resolve("burner.c"), BURNER);
            site.run(List.of("cc", "-o", "burner", "burner.c")).ok();
            if (!cgroups) {
                site.unprivileged();
            }
            // An ordinary user's own session may have been given cgroups.
            Api api = site.start("--cpus", "4", "--libvirt", "off", "--cgroups", cgroups || Site.ROOT ? "auto" : "off")
                    .api();
            String tracking = api.get("/v1/hosts/local").get("tracking").asText();
            if (!cgroups) {
                assertThat(tracking).isEqualTo("proc");
            }

            Map<String, String> jobs = new LinkedHashMap<>();
            CASES.forEach(name ->
                    jobs.put(name, api.submit(JOB, "env", Map.of("CASE", name), "workDir", site.scratch.toString())));
            jobs.forEach((name, id) -> {
                double charged =
                        api.awaitJob(id, "succeeded").at("/usage/cpuSeconds").asDouble();
                String[] report = api.text("/v1/jobs/" + id + "/logs").strip().split(" ", 2);
                double burned = Double.parseDouble(report[1]);
                System.out.printf("%s by %s: burned %.4f s, charged %.4f s%n", name, tracking, burned, charged);

                assertThat(charged).as("%s by %s", name, tracking).isCloseTo(burned, withinPercentage(2));
                assertThat(Site.commandLine(Long.parseLong(report[0])))
                        .as("the burner of %s", name)
                        .isEmpty();
            });
        }
    }
}
