package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A site's prologue and epilogue, on an agent that is started by hand. */
@Tag("full")
class HooksIT {
    private static final String HOOK = """
            #!/bin/sh
            cd "${0%/*}"
            echo $DROVER_HOOK $DROVER_JOB_ID $DROVER_JOB_END $DROVER_JOB_EXIT_CODE >> steps
            echo "for the operator"
            until [ -e go ]; do sleep 0.05; done
            if [ $DROVER_HOOK = epilogue ]; then
                setsid sleep 600 &
                echo $! > new; mv new left
                wait
            fi
            """;

    @Test
    void theyRunInOrderAndKeepTheirDeadlineWhileTheAgentIsDead() throws IOException {
        try (Site server = new Site();
                Site host = new Site()) {
            Api api = server.start("--libvirt", "off").api();
            server.drover("host", "drain", "local").ok();
            Path hook = Files.setAttribute(Files.writeString(host.scratch.resolve("hook"), HOOK), "unix:mode", 0755);
            Path steps = Files.createFile(host.scratch.resolve("steps"));
            List<String> flags = new ArrayList<>(
                    Joining.flags(server, host, api.request("").build().uri().toString(), "h"));
            flags.addAll(List.of(
                    "--libvirt",
                    "off",
                    "--prologue",
                    hook.toString(),
                    "--epilogue",
                    hook.toString(),
                    "--hook-timeout",
                    "8s"));
            host.spawn("agent", flags);

            String job = api.submit("echo job >> steps; echo mine", "workDir", host.scratch.toString());
            eventually().until(() -> !Site.read(steps).isEmpty());
            host.kill("agent");
            Files.createFile(host.scratch.resolve("go"));
            eventually().until(() -> Files.exists(host.scratch.resolve("left")));
            long left = Long.parseLong(Site.read(host.scratch.resolve("left")).strip());
            eventually().until(() -> Site.commandLine(left).isEmpty());
            Path log = host.spawn("agent", flags);

            assertThat(api.awaitJob(job, "succeeded").get("exitCode").asInt()).isZero();
            assertThat(Files.readAllLines(steps))
                    .containsExactly("prologue " + job, "job", "epilogue " + job + " exited 0");
            assertThat(server.drover("job", "logs", job).ok()).isEqualTo("mine\n");
            assertThat(Site.read(log)).contains("for the operator", "the epilogue ran over its 8 s");
        }
    }
}
