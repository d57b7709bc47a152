package dev.drover.cli.local;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What {@code up} was last told, kept in the data directory so that a bare repeat resumes the same cluster. */
record Settings(Document values) {
    static final Option PORT =
            Option.of("--port", "N", "The API's port on loopback (default 7420); 0 picks a free one");
    static final Option CPUS = Option.of("--cpus", "N", "The CPUs to offer, or auto to detect them");
    static final Option MEMORY = Option.of("--memory", "SIZE", "The memory to offer, or auto to detect it");
    static final Option GPUS = Option.of("--gpus", "N", "The GPUs to offer, or auto");
    static final Option COUNT_HYPERTHREADS =
            Option.of("--count-hyperthreads", "true|false", "Whether each hyper-thread is detected as a CPU, or auto");
    static final Option MAX_PROCESSES =
            Option.of("--max-processes", "N", "The processes and threads that one job may have, or auto");
    static final Option CGROUPS =
            Option.of("--cgroups", "auto|off", "Whether to track and limit work with cgroups where that is allowed");
    static final Option CONSOLE_DEVICES =
            Option.of("--console-devices", "PATH,...", "The devices whose use shows that the owner is there, or auto");
    static final Option TMP_DIR =
            Option.of("--tmp-dir", "DIR", "Where each job's TMPDIR is made, or auto for /var/tmp");
    static final Option ACCELERATOR = Option.of("--accelerator", "KIND", "auto (the default), kvm or tcg");
    static final Option LIBVIRT = Option.of("--libvirt", "WHICH", "auto (the default), private, off or a URI");
    static final Option DATASTORE = Option.of(
                    "--datastore",
                    "NAME=PATH[,unsafe-migration]",
                    "A shared directory for VMs' disks; may be repeated, and auto forgets them all")
            .repeated();
    static final Option LEAN_START = Option.of("--lean-start", "auto|on|off", "Whether to start VMs the quicker way");
    static final Option CPU_OVERCOMMIT =
            Option.of("--cpu-overcommit", "RATIO", "How many CPUs of VMs one CPU may carry, or auto");
    static final Option VM_STARTS = Option.of("--vm-starts", "N", "How many VMs may be starting at once, or auto");
    static final Option MIGRATION_ADDRESS =
            Option.of("--migration-address", "HOST", "Where other hosts send migrating VMs and jobs' steps, or auto");
    static final Option MIGRATION_PORTS =
            Option.of("--migration-ports", "A-B", "The ports that take migrating VMs, or auto");
    static final Option DATABASE =
            Option.of("--database-url", "URL", "A PostgreSQL of your own, or auto for the private one");
    static final String DATABASE_VARIABLE = "DROVER_DATABASE_URL";

    static final Settings DEFAULT =
            new Settings(Document.empty().with("version", 1).with("port", "7420"));

    private static final String AUTO = "auto";
    /** The kernel's own limit on process ids. */
    private static final int MOST_PROCESSES = 1 << 22;

    private static final List<Option> AGENT_OPTIONS = List.of(
            CPUS,
            MEMORY,
            GPUS,
            ACCELERATOR,
            LIBVIRT,
            COUNT_HYPERTHREADS,
            MAX_PROCESSES,
            CGROUPS,
            CONSOLE_DEVICES,
            TMP_DIR,
            DATASTORE,
            LEAN_START,
            CPU_OVERCOMMIT,
            VM_STARTS,
            MIGRATION_ADDRESS,
            MIGRATION_PORTS);

    static Settings load(DataDir dir) throws IOException {
        if (!Files.exists(dir.settings())) {
            return DEFAULT;
        }
        Document saved =
                JsonText.read(Files.readAllBytes(dir.settings()), dir.settings().toString());
        if (saved.number("version") != 1 || !saved.text("port").matches("\\d{1,5}")) {
            throw Failure.failed(
                    dir.settings()
                            + " is damaged, or from a newer Drover. Use that version, or remove the file and give the options again.");
        }
        return new Settings(saved);
    }

    /** The settings that a command gives, checked. */
    static Document given(Invocation call) {
        Arguments given = call.arguments();
        return Document.empty()
                .with("port", given.read(PORT, Values.whole(0, 65_535).andThen(Object::toString)))
                .with("cpus", given.read(CPUS, orAuto(text -> Values.cpus(text).toPlainString())))
                .with("memory", given.read(MEMORY, orAuto(text -> Values.memory(text) + "B")))
                .with("gpus", given.read(GPUS, orAuto(Values.whole(0, 1024).andThen(Object::toString))))
                .with(
                        "countHyperthreads",
                        given.read(COUNT_HYPERTHREADS, text -> Values.oneOf(text, List.of(AUTO, "true", "false"))))
                .with(
                        "maxProcesses",
                        given.read(
                                MAX_PROCESSES,
                                orAuto(Values.whole(1, MOST_PROCESSES).andThen(Object::toString))))
                .with("cgroups", given.read(CGROUPS, text -> Values.oneOf(text, List.of(AUTO, "off"))))
                .with("consoleDevices", given.read(CONSOLE_DEVICES, orAuto(text -> absolute(text, call.environment()))))
                .with(
                        "tmpDir",
                        given.read(
                                TMP_DIR,
                                orAuto(text -> call.environment().path(text).toString())))
                .with("accelerator", given.read(ACCELERATOR, text -> Values.oneOf(text, List.of(AUTO, "kvm", "tcg"))))
                .with(
                        "libvirt",
                        given.read(
                                LIBVIRT,
                                text -> text.contains("://")
                                        ? text
                                        : Values.oneOf(text, List.of(AUTO, "private", "off"))))
                .with("datastore", datastores(given, call.environment()))
                .with("leanStart", given.read(LEAN_START, text -> Values.oneOf(text, List.of(AUTO, "on", "off"))))
                .with("cpuOvercommit", given.read(CPU_OVERCOMMIT, orAuto(Settings::ratio)))
                .with(
                        "vmStarts",
                        given.read(VM_STARTS, orAuto(Values.whole(1, 128).andThen(Object::toString))))
                .with("migrationAddress", given.text(MIGRATION_ADDRESS))
                .with("migrationPorts", given.read(MIGRATION_PORTS, orAuto(Settings::ports)))
                .with(
                        "databaseUrl",
                        given.has(DATABASE)
                                ? given.text(DATABASE)
                                : call.environment().get(DATABASE_VARIABLE));
    }

    private static Function<String, String> orAuto(Function<String, String> reader) {
        return text -> text.equals(AUTO) ? text : reader.apply(text);
    }

    private static @Nullable Object datastores(Arguments given, Environment environment) {
        if (!given.has(DATASTORE) || given.all(DATASTORE).equals(List.of(AUTO))) {
            return given.text(DATASTORE);
        }
        return given.readAll(DATASTORE, text -> {
            String[] parts = text.split("=", 2);
            if (parts.length != 2 || parts[1].isEmpty()) {
                throw Values.notAllowed(text, "Write it like shared=/mnt/vms.");
            }
            return Checks.label("The name", parts[0]) + "=" + environment.path(parts[1]);
        });
    }

    private static String ratio(String text) {
        if (!text.matches("100|[1-9]\\d?(\\.\\d{1,3})?")) {
            throw Values.notAllowed(text, "Give a number from 1 to 100, such as 4 or 1.5.");
        }
        return text;
    }

    private static String ports(String text) {
        String[] ends = text.split("-", -1);
        Function<String, Long> port = Values.whole(1, 65_535);
        if (ends.length != 2 || port.apply(ends[0]) > port.apply(ends[1])) {
            throw Values.notAllowed(text, "Give the first and the last port, like 49152-49215.");
        }
        return text;
    }

    /** The agent runs in another directory, and so may the next {@code up}. */
    private static String absolute(String paths, Environment environment) {
        StringJoiner all = new StringJoiner(",");
        for (String path : paths.split(",", -1)) {
            if (path.isBlank()) {
                throw Failure.usage(
                        CONSOLE_DEVICES.name() + " has an empty path. Write it like /dev/tty1,/dev/input/mice.");
            }
            all.add(environment.path(path.strip()).toString());
        }
        return all.toString();
    }

    /** The field that remembers an option: {@code maxProcesses} for {@code --max-processes}. */
    private static String field(Option option) {
        StringBuilder name = new StringBuilder(option.name().substring("--".length()));
        for (int dash = name.indexOf("-"); dash >= 0; dash = name.indexOf("-")) {
            name.deleteCharAt(dash).setCharAt(dash, Character.toUpperCase(name.charAt(dash)));
        }
        return name.toString();
    }

    Settings changedBy(Document given) {
        Map<String, Object> changed = new LinkedHashMap<>(values.fields());
        changed.putAll(given.fields());
        changed.values().removeIf(AUTO::equals);
        return new Settings(new Document(changed));
    }

    Settings withPort(int port) {
        return new Settings(values.with("port", Integer.toString(port)));
    }

    int port() {
        return Integer.parseInt(values.text("port"));
    }

    String url() {
        return "http://127.0.0.1:" + port();
    }

    Daemon.Launch server() {
        return new Daemon.Launch(
                List.of("--port", values.text("port")),
                values.has("databaseUrl") ? Map.of(DATABASE_VARIABLE, values.text("databaseUrl")) : Map.of());
    }

    Daemon.Launch agent() {
        List<String> options =
                new ArrayList<>(List.of("--name", LocalCluster.HOST, "--server", url(), "--socket", "private"));
        for (Option option : AGENT_OPTIONS) {
            String field = field(option);
            if (option.repeats()) {
                values.list(field, String.class).forEach(value -> options.addAll(List.of(option.name(), value)));
            } else if (values.has(field)) {
                options.addAll(List.of(option.name(), values.text(field)));
            }
        }
        return new Daemon.Launch(options, Map.of());
    }
}
