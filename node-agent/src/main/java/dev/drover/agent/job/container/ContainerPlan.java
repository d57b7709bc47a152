package dev.drover.agent.job.container;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.dialect.JobContext;
import dev.drover.agent.job.state.JobRecord;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Transfer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The part of a plan that names a job's image, and the script through which its program and its tasks enter it. */
public final class ContainerPlan {
    private static final String EXEC_VARIABLE = "DROVER_CONTAINER_EXEC";
    private static final String REGISTRY = "docker://";
    private static final Pattern OWN_VARIABLE = Pattern.compile("(?!PATH$|HOME$|APPTAINER|SINGULARITY)[A-Za-z_]\\w*");
    private static final List<String> STEP_COMMANDS = List.of("srun", "pbsdsh");

    private ContainerPlan() {}

    /** Gives the words that come before a command, which are none for a job that has no container. */
    public static List<String> add(
            JobRecord plan, Map<String, String> variables, JobContext context, boolean hasSteps, Containers containers)
            throws IOException {
        JobSpec spec = context.order().spec();
        String image = spec.container();
        variables.remove(EXEC_VARIABLE);
        if (image == null) {
            return List.of();
        }
        Containers.Apptainer apptainer = containers.apptainer();
        Path directory = context.scratch().get();
        boolean remote = image.startsWith(REGISTRY);
        plan.add("container", remote ? image : file(spec, image.replaceFirst("^oci-archive:", "")))
                .add("containerDir", directory)
                .add("apptainer", apptainer.program())
                .add("apptainerPath", apptainer.searchPath());
        if (remote) {
            addFetch(plan, context.order().owner(), image, containers.cache());
        }

        StringBuilder script = new StringBuilder("#!/bin/sh\n");
        // Or the image's own values would win.
        requireNonNullElse(spec.env(), Map.<String, String>of()).keySet().stream()
                .filter(OWN_VARIABLE.asMatchPredicate())
                .forEach(name -> script.append(
                        "[ -z \"${NAME+set}\" ] || export APPTAINERENV_NAME=\"$NAME\"\n".replace("NAME", name)));
        script.append(
                "export PATH=" + quoted(apptainer.searchPath()) + " APPTAINER_TMPDIR=" + quoted(directory) + "\n");

        List<String> words =
                new ArrayList<>(List.of(apptainer.program().toString(), "--silent", "exec", "--no-privs", "--no-eval"));
        if (apptainer.unpacks()) {
            words.add(Containers.UNPACK);
        }
        if (!context.gpus().isEmpty()) {
            words.add("--nv");
        }
        words.addAll(bind(context.tmpDir(), context.tmpDir()));
        String workDir = spec.transfer() == null ? spec.workDir() : null;
        // One at the top, such as / or /usr, would hide the image's. Apptainer knows which of those it can bind.
        if (workDir != null && workDir.matches("(?s)/+[^/]+/+[^/].*")) {
            words.addAll(bind(workDir, workDir));
        }
        if (hasSteps) {
            words.addAll(stepCommands(plan, variables, context, apptainer.stepLibraries()));
            script.append("export APPTAINERENV_PREPEND_PATH=/.drover/bin\n");
        }
        script.append("exec " + words.stream().map(ContainerPlan::quoted).collect(Collectors.joining(" "))
                + " --pwd \"$PWD\" " + quoted(directory.resolve("image")) + " \"$@\"\n");

        Path file = context.scratch().get();
        plan.add("file", file + "\n" + script);
        variables.put(EXEC_VARIABLE, file.toString());
        return List.of("/bin/sh", file.toString());
    }

    private static void addFetch(JobRecord plan, String owner, String image, ContainerCache cache) throws IOException {
        plan.add("cachedImage", cache.fileFor(owner, image))
                .add("publicImage", cache.publicFileFor(image))
                .add("fetchDir", cache.newFetchDir());
        System.getenv().forEach((name, value) -> {
            if (name.matches("(?i)(https?|no)_proxy")) {
                plan.add("fetchEnv", name + "=" + value);
            }
        });
    }

    /** A job whose files travel runs in its TMPDIR, where the image is only if it travelled too. */
    private static String file(JobSpec spec, String path) {
        Transfer transfer = spec.transfer();
        if (transfer == null) {
            return path;
        }
        String whole = within(spec, path);
        return transfer.sent().stream()
                        .anyMatch(input -> within(spec, input.path()).equals(whole))
                ? Transfer.lastName(path)
                : whole;
    }

    private static String within(JobSpec spec, String path) {
        return path.startsWith("/") ? path : spec.workDir() + "/" + path;
    }

    /** An image has libraries of its own, or none, so srun is run there by the host's loader and with the host's. */
    private static List<String> stepCommands(
            JobRecord plan, Map<String, String> variables, JobContext context, List<Path> libraries) {
        List<String> binds = new ArrayList<>();
        libraries.forEach(library -> binds.addAll(bind(library, "/.drover/lib/" + library.getFileName())));
        Path command = context.scratch().get();
        for (String name : STEP_COMMANDS) {
            binds.addAll(bind(context.bin().resolveSibling("libexec/drover-step"), "/.drover/libexec/" + name));
            binds.addAll(bind(command, "/.drover/bin/" + name));
        }
        // Apptainer adds this host's binds to those variables, and a task may be on another.
        plan.add(
                "file",
                command + "\n#!/bin/sh\n"
                        + Stream.of("APPTAINER_BIND", "SINGULARITY_BIND")
                                .map(name -> "export " + name + "=" + quoted(variables.getOrDefault(name, "")) + "\n")
                                .collect(Collectors.joining())
                        + "exec /.drover/lib/ld-linux* --library-path /.drover/lib \"/.drover/libexec/${0##*/}\" \"$@\"\n");
        return binds;
    }

    /** This form is CSV, so a path may hold a comma or a colon. */
    private static List<String> bind(Object from, Object to) {
        return List.of(
                "--mount",
                Stream.of("type=bind", "source=" + from, "destination=" + to)
                        .map(field -> "\"" + field.replace("\"", "\"\"") + "\"")
                        .collect(Collectors.joining(",")));
    }

    private static String quoted(Object word) {
        return "'" + word.toString().replace("'", "'\\''") + "'";
    }
}
