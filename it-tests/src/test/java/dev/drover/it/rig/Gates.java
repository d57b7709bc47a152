package dev.drover.it.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/**
 * Holds a host at a chosen step, so that a fault lands exactly there. The steps are the calls of libvirt's QEMU hook, and
 * the moments before and after the programs that the agent runs.
 */
public final class Gates {
    public enum Step {
        BEFORE_CLONE,
        AFTER_CLONE,
        BEFORE_SEED,
        /** A backup's snapshot is taken, and its first disk has been copied from that. */
        AFTER_EXPORT,
        /** A target has been sent the domain's description. */
        MIGRATE,
        /** The domain is defined, and has no resources yet. */
        PREPARE,
        /** It has its network port, and QEMU is about to be launched. */
        START,
        /** QEMU is up, and libvirt has not said so. */
        STARTED,
        /** QEMU is gone, and libvirt has not said so. */
        STOPPED,
        /** libvirt has freed the domain's resources, and has not said so. */
        RELEASE
    }

    /** The rename lets only one caller take a gate. */
    private static final String PASS = """
            #!/bin/sh
            gates='%s'
            pass() {
              echo "$1" >> "$gates/passed"
              if [ -e "$gates/shut-$1" ] && mv "$gates/shut-$1" "$gates/held-$1"; then
                while [ -e "$gates/held-$1" ]; do sleep 0.05; done
              fi
            }
            """;

    private final Path directory;

    /** For a site whose agent has not started yet. */
    Gates(Site site) throws IOException {
        directory = Files.createDirectory(site.scratch.resolve("gates"));
        // qemu-img runs under its VM's own uid.
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        Files.setPosixFilePermissions(
                Files.createFile(directory.resolve("passed")), PosixFilePermissions.fromString("rw-rw-rw-"));
        site.run(List.of("chmod", "o+x", site.scratch.toString())).ok();
        String real = "PATH='" + site.environment.get("PATH") + "'\n";
        script(directory.resolve("qemu-img"), real + """
                if [ "$1 $2" = "convert -l" ]; then qemu-img "$@" && pass AFTER_EXPORT; exit; fi
                [ "$1" = create ] || exec qemu-img "$@"
                pass BEFORE_CLONE
                qemu-img "$@" || exit
                pass AFTER_CLONE
                """);
        script(directory.resolve("genisoimage"), real + "pass BEFORE_SEED\nexec genisoimage \"$@\"\n");
        script(site.data.resolve("agent/libvirt/etc/libvirt/hooks/qemu"), """
                cat > /dev/null
                pass "$(echo "$2" | tr a-z A-Z)"
                """);
        site.environment.merge("PATH", directory.toString(), (path, first) -> first + ":" + path);
    }

    private void script(Path file, String body) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, PASS.formatted(directory) + body);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** Does what leads to the step, and returns once the host is held there. It goes on when the result is closed. */
    public Lan.Outage holdAt(Step step, Runnable cause) throws IOException {
        Path shut = Files.createFile(directory.resolve("shut-" + step));
        Path held = directory.resolve("held-" + step);
        Lan.Outage gate =
                () -> Stream.of(shut, held).forEach(file -> file.toFile().delete());
        try {
            cause.run();
            Site.eventually().alias("reaching " + step).until(() -> Files.exists(held));
        } catch (RuntimeException | AssertionError e) {
            gate.close();
            throw e;
        }
        return gate;
    }

    /** On one machine QEMU's file lock would hide a second start of a guest, so tests count the tries. */
    public long timesAt(Step step) {
        return Site.read(directory.resolve("passed"))
                .lines()
                .filter(step.name()::equals)
                .count();
    }
}
