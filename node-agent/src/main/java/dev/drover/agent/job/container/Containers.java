package dev.drover.agent.job.container;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Programs;
import dev.drover.protocol.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whether this host can run containers, and how. */
public final class Containers {
    private static final Logger LOG = LoggerFactory.getLogger(Containers.class);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Pattern LIBRARY = Pattern.compile("(?m)^\\s*(?:\\S+ => )?(/.+) \\(0x\\w+\\)$");
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    static final String UNPACK = "--unsquash";

    /** Builds an empty image, and runs the host's own true in it. Where it cannot be mounted, it tries unpacking it. */
    private static final String TRIAL = """
            set -e
            work=$(mktemp -d -p "$1" drover-trial-XXXXXXXX)
            trap 'rm -rf "$work"' EXIT
            cd "$work"
            mkdir root
            export APPTAINER_TMPDIR="$work" APPTAINER_CONFIGDIR="$work/config"
            "$0" --silent build --disable-cache image root
            run() { "$0" --silent exec --no-privs --no-eval --no-home --bind /usr,/bin,/lib,/lib64 "$@" image /bin/true; }
            run || { run --unsquash && echo --unsquash; }
            """;

    /**
     * An Apptainer that works.
     *
     * @param unpacks users cannot mount images here, so each start unpacks one
     * @param stepLibraries all that srun loads, with which it runs in any image
     */
    record Apptainer(Path program, String searchPath, boolean unpacks, List<Path> stepLibraries) {}

    private final @Nullable Path program;
    private final Path tmpDir;
    private final ContainerCache cache;
    private volatile @Nullable Apptainer apptainer;
    private @Nullable String fault;

    /** @param program absent if the host has no Apptainer */
    public Containers(@Nullable Path program, Path tmpDir, ContainerCache cache) {
        this.program = program;
        this.tmpDir = tmpDir;
        this.cache = cache;
    }

    /** Runs a container as an ordinary user would. Until this has succeeded, the host runs none. */
    public void tryOut(Path stepProgram) throws InterruptedException {
        if (program == null) {
            return;
        }
        try {
            // conda-forge's build keeps its helpers beside itself.
            String path =
                    program.toRealPath().getParent() + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
            List<String> command = new ArrayList<>(Account.current().isRoot() ? AS_NOBODY : List.of());
            command.addAll(List.of("sh", "-c", TRIAL, program.toString(), tmpDir.toString()));
            Programs.Result trial = Programs.run(command, Map.of("PATH", path), PATIENCE);
            if (trial.exitCode() != 0) {
                throw new IOException(
                        trial.output().lines().reduce((earlier, later) -> later).orElse("it failed"));
            }
            List<Path> libraries = LIBRARY.matcher(Programs.run(List.of("ldd", stepProgram.toString()), PATIENCE)
                            .output())
                    .results()
                    .map(found -> Path.of(found.group(1)))
                    .toList();
            boolean unpacks = trial.output().endsWith(UNPACK);
            apptainer = new Apptainer(program, path, unpacks, libraries);
            LOG.info(
                    "Running containers with {}{}",
                    program,
                    unpacks ? ", unpacked at each start, since users cannot mount them" : "");
        } catch (IOException e) {
            fault = e.getMessage();
        }
    }

    public boolean work() {
        return apptainer != null;
    }

    /** Only what is amiss. */
    public List<Finding> findings(String host) {
        return fault == null
                ? List.of()
                : List.of(
                        new Finding.Check(host, "containers")
                                .warning(
                                        "Its Apptainer cannot run a container for an ordinary user: " + fault,
                                        "Let every user read Apptainer and write in --tmp-dir, allow user namespaces, and restart the agent."));
    }

    public ContainerCache cache() {
        return cache;
    }

    Apptainer apptainer() {
        Apptainer found = apptainer;
        if (found == null) {
            throw new IllegalArgumentException("its host has no Apptainer that works");
        }
        return found;
    }
}
