package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.security.auth.module.UnixSystem;
import dev.drover.persistence.DatabaseAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/**
 * One {@code drover up} of the built distribution, in a directory whose name has a space and whose parent only its owner
 * can enter. Closing it runs {@code drover down}, and fails if that leaves any process behind.
 */
public final class Site implements AutoCloseable {
    public static final boolean ROOT = new UnixSystem().getUid() == 0;

    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("drover.patienceSeconds", 120));

    public final Path scratch;
    public final Path data;
    public final Map<String, String> environment = new HashMap<>();

    private Path distribution = Path.of(System.getProperty("drover.distribution"));
    private List<String> asUser = List.of();
    private List<String> onMachine = List.of();

    /** A server or an agent that was started by hand. */
    public record Spawned(Process process, Path log) {}

    public Site() throws IOException {
        this(Files.createTempDirectory("drover-it-"));
    }

    /** In an empty directory, which closing the site removes. */
    public Site(Path scratch) {
        this.scratch = scratch;
        data = scratch.resolve("data dir");
        environment.put("PATH", System.getenv("PATH"));
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("HOME", scratch.toString());
        environment.put("LANG", "C");
        // Several clusters share the cores, and few live long enough for the optimising compiler to pay for itself.
        environment.put("DROVER_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        environment.put("DROVER_CONFIG", data.resolve("client.json").toString());
    }

    /** Runs a copy of the distribution, away from the checkout, and as nobody if the tests run as root. */
    public Site unprivileged() {
        Path copy = scratch.resolve("installed");
        run(List.of("cp", "-r", distribution.toString(), copy.toString())).ok();
        distribution = copy;
        if (ROOT) {
            run(List.of("chown", "-R", "nobody", scratch.toString())).ok();
            asUser = List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups");
        }
        return this;
    }

    /** Its next commands are those of another build. */
    public Site using(Path other) {
        distribution = other;
        return this;
    }

    /** Runs all its commands on that machine, whose LAN must be closed after this site. */
    public Site on(Lan.Machine machine) {
        onMachine = machine.enter();
        return this;
    }

    /** Runs all its commands behind this prefix. */
    public Site behind(List<String> prefix) {
        onMachine = prefix;
        return this;
    }

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .pollInSameThread();
    }

    /** The first start: on a free port, with a libvirtd of its own, so that nothing of the machine's is touched. */
    public Site start(String... flags) {
        List<String> all = new ArrayList<>(List.of("--port", "0"));
        all.addAll(List.of(flags));
        if (!all.contains("--libvirt")) {
            all.addAll(List.of("--libvirt", "private", "--accelerator", "tcg"));
        }
        local("up", all.toArray(String[]::new)).ok();
        return this;
    }

    /** A command that takes the data directory. */
    public Result local(String command, String... flags) {
        return drover(Stream.concat(Stream.of(command, "--data-dir", data.toString()), Stream.of(flags))
                .toArray(String[]::new));
    }

    public Result drover(String... arguments) {
        return run(command(List.of(arguments)));
    }

    /** Starts a server or an agent by hand, which closing the site ends, and gives its log. */
    public Path spawn(String part, List<String> flags) throws IOException {
        return launch(part, flags).log();
    }

    public Spawned launch(String part, List<String> flags) throws IOException {
        Path log = Files.createTempFile(Files.createDirectories(data.resolve("log")), part, ".log");
        List<String> arguments = Stream.concat(Stream.of(part, "--data-dir", data.toString()), flags.stream())
                .toList();
        return new Spawned(
                builder(command(arguments))
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start(),
                log);
    }

    private List<String> command(List<String> arguments) {
        return Stream.of(asUser, List.of(distribution.resolve("bin/drover").toString()), arguments)
                .flatMap(List::stream)
                .toList();
    }

    private ProcessBuilder builder(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(onMachine.stream(), command.stream()).toList())
                .directory(scratch.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder;
    }

    /** Runs a command that prints one id. */
    public String create(String... arguments) {
        return drover(arguments).ok().strip();
    }

    public Api api() {
        JsonNode client = Api.parse(read(data.resolve("client.json")));
        return new Api(client.get("url").asText(), client.get("token").asText());
    }

    public long pid(String part) {
        return Long.parseLong(read(data.resolve("run/" + part + ".pid")).strip());
    }

    public boolean isRunning(String part) {
        return !commandLine(pid(part)).isEmpty();
    }

    public void signal(String signal, long pid) {
        run(List.of("sh", "-c", "kill -" + signal + " " + pid)).ok();
    }

    public void kill(String part) {
        long pid = pid(part);
        signal("KILL", pid);
        eventually().until(() -> commandLine(pid).isEmpty());
    }

    /** That of the private PostgreSQL. */
    public String databaseUrl() {
        String port = read(data.resolve("postgres/data/postmaster.pid"))
                .lines()
                .toList()
                .get(3);
        return "postgresql://drover:" + read(data.resolve("postgres/password")).strip() + "@127.0.0.1:" + port
                + "/postgres";
    }

    public Connection database() throws SQLException {
        return DatabaseAddress.parse(databaseUrl()).connect();
    }

    public List<Long> qemus() {
        return processes().stream()
                .filter(pid -> commandLine(pid).split("\0", -1)[0].contains("qemu-system"))
                .toList();
    }

    /** What the private libvirtd itself says of each domain, such as running or paused. */
    public List<String> domainStates() {
        String socket = read(data.resolve("agent/libvirt/wanted")).strip() + "/run/libvirt/libvirt-sock";
        String uri = "qemu+unix:///" + (ROOT && asUser.isEmpty() ? "system" : "session") + "?socket=" + socket;
        return run(List.of("virsh", "-q", "-c", uri, "list"))
                .ok()
                .lines()
                .filter(line -> !line.isBlank())
                .map(line -> line.strip().split(" +", 3)[2])
                .toList();
    }

    /** Every live process whose command line or working directory lies in this site. */
    private List<Long> processes() {
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> (commandLine(pid) + workingDirectory(pid)).contains(scratch.toString()))
                .sorted()
                .toList();
    }

    /** Empty for a process that is gone, or is a zombie. */
    public static String commandLine(long pid) {
        try {
            return new String(Files.readAllBytes(Path.of("/proc/" + pid + "/cmdline")), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }

    private static String workingDirectory(long pid) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/cwd")).toString();
        } catch (IOException e) {
            return "";
        }
    }

    public void awaitEverySlotFree() {
        eventually().untilAsserted(() -> {
            assertThat(api().column("/v1/slots", "workload")).containsOnly("");
            assertThat(api().get("/v1/hosts/local").at("/allocated/cpus").asDouble())
                    .isZero();
        });
    }

    public static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Result run(List<String> command) {
        try {
            Path out = Files.createTempFile(scratch, "out", "");
            Path err = Files.createTempFile(scratch, "err", "");
            Process process = builder(command)
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            process.getOutputStream().close();
            if (!process.waitFor(3, TimeUnit.MINUTES)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
                throw new AssertionError(command + " did not end: " + read(err));
            }
            return new Result(process.exitValue(), read(out), read(err));
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            local("down").ok();
            eventually()
                    .atMost(Duration.ofSeconds(20))
                    .untilAsserted(() -> assertThat(processes().stream().map(Site::commandLine))
                            .as("what down left running")
                            .isEmpty());
            assertThat(Files.exists(data.resolve("log/server.log")) ? read(data.resolve("log/server.log")) : "")
                    .doesNotContain("could not decide", "A request failed");
        } finally {
            processes().forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
            Path kept = Files.createDirectories(Path.of("target/logs"));
            run(List.of(
                    "cp",
                    "-r",
                    data.resolve("log").toString(),
                    kept.resolve(scratch.getFileName()).toAbsolutePath().toString()));
            try (Stream<Path> files = Files.walk(scratch)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }
}
