package dev.drover.it.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.protocol.Trust;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Real servers on the first one's private PostgreSQL, of which nothing is left afterwards. */
final class Installation implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final double MILLIS_A_TICK = 10;

    final Endpoints endpoints;
    final Path data;
    private final Path launcher;
    private final Path scratch = Files.createTempDirectory("drover-scale-");
    private final Thread hook = new Thread(this::remove);
    private final List<InetSocketAddress> addresses = new ArrayList<>();
    private final List<Process> servers = new CopyOnWriteArrayList<>();
    private final boolean tls;

    /** Milliseconds of CPU. */
    record Cpu(double server, double database, double rig) {
        Cpu minus(Cpu other) {
            return new Cpu(server - other.server, database - other.database, rig - other.rig);
        }

        Cpu times(double factor) {
            return new Cpu(server * factor, database * factor, rig * factor);
        }

        double total() {
            return server + database;
        }
    }

    Installation(Path launcher, int count) throws IOException {
        this.launcher = launcher;
        data = scratch.resolve("data");
        tls = count > 1;
        Runtime.getRuntime().addShutdownHook(hook);
        for (int number = 0; number < count; number++) {
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                addresses.add((InetSocketAddress) free.getLocalSocketAddress());
            }
            launch(number);
        }
        endpoints =
                new Endpoints(addresses, tls ? Trust.only(data.resolve("server/ca.pem")) : null, new AtomicInteger());
        awaitReady();
    }

    /** Returns once it listens. */
    private void launch(int number) throws IOException {
        InetSocketAddress address = addresses.get(number);
        Path own = number == 0 ? data : scratch.resolve("data" + number);
        ProcessBuilder builder = new ProcessBuilder(
                launcher.toString(), "server", "--data-dir", own.toString(), "--port", "" + address.getPort());
        if (tls) {
            builder.command().add("--tls");
        }
        builder.environment()
                .compute(
                        "DROVER_DATABASE_URL",
                        (name, inherited) -> number == 0
                                ? null
                                : "postgresql://drover:" + password() + "@127.0.0.1:"
                                        + postmaster().get(3) + "/postgres");
        builder.environment().merge("DROVER_JAVA_OPTS", "-Xmx2g", (given, heap) -> heap + " " + given);
        synchronized (this) {
            servers.add(builder.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
                    .start());
        }
        boolean listening = Waits.until(PATIENCE, () -> {
            check();
            try (var probe = new java.net.Socket(address.getAddress(), address.getPort())) {
                // The kernel can connect a socket to itself, if it picks the very port that is probed.
                return probe.getLocalPort() != address.getPort();
            } catch (IOException notYet) {
                return false;
            }
        });
        if (!listening) {
            throw new IllegalStateException("The server did not start. Its log ends:\n" + endOfLog());
        }
    }

    private void awaitReady() {
        for (int asked = 0; asked < addresses.size(); asked++) {
            try (Client next = client()) {
                next.get("/readyz");
            }
        }
    }

    void check() {
        for (Process server : servers) {
            if (!server.isAlive()) {
                throw new IllegalStateException(
                        "A server exited with " + server.exitValue() + ". The log ends:\n" + endOfLog());
            }
        }
    }

    void kill() {
        for (Process server : servers) {
            server.destroyForcibly()
                    .onExit()
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
        }
        servers.clear();
    }

    /** Returns once it is ready. */
    void start() {
        try {
            for (int number = 0; number < addresses.size(); number++) {
                launch(number);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        awaitReady();
    }

    long pid() {
        return servers.get(0).pid();
    }

    Path log() {
        return scratch.resolve("server.log");
    }

    private String endOfLog() {
        String text = read(log());
        return text.substring(Math.max(0, text.length() - 3000));
    }

    String token() {
        return read(data.resolve("server/admin.token")).strip();
    }

    Client client() {
        return new Client(endpoints, token());
    }

    /** The output of a command of the CLI, if it succeeds. */
    Optional<String> cli(String... arguments) {
        return run(
                Stream.concat(Stream.of(launcher.toString()), Stream.of(arguments))
                        .toList(),
                Map.of(
                        "DROVER_URL",
                        (tls ? "https" : "http") + "://127.0.0.1:"
                                + addresses.get(0).getPort(),
                        "DROVER_CA_FILE",
                        data.resolve("server/ca.pem").toString(),
                        "DROVER_TOKEN",
                        token()));
    }

    /** What is alive after a full collection, in all the servers together. */
    double heapMib() {
        return servers.stream().mapToDouble(this::heapMib).sum();
    }

    private double heapMib(Process server) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin/jcmd").toString();
        Matcher total = Pattern.compile("(?m)^Total +\\d+ +(\\d+)")
                .matcher(run(List.of(jcmd, "" + server.pid(), "GC.class_histogram"), Map.of())
                        .orElse(""));
        if (!total.find()) {
            throw new IllegalStateException("jcmd did not give the server's heap.");
        }
        return Double.parseDouble(total.group(1)) / (1 << 20);
    }

    Cpu cpu() {
        ProcessHandle postmaster =
                ProcessHandle.of(Long.parseLong(postmaster().get(0))).orElseThrow();
        double database = Stream.concat(Stream.of(postmaster), postmaster.children())
                .mapToDouble(process -> cpuMillis(process.pid(), 4))
                .sum();
        return new Cpu(
                servers.stream()
                        .mapToDouble(server -> cpuMillis(server.pid(), 2))
                        .sum(),
                database,
                cpuMillis(ProcessHandle.current().pid(), 2));
    }

    /** The first two times in its stat file are its own, and the next two those of children that have exited. */
    private static double cpuMillis(long pid, int times) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
            return MILLIS_A_TICK
                    * Arrays.stream(stat.substring(stat.lastIndexOf(')') + 2).split(" "))
                            .skip(11)
                            .limit(times)
                            .mapToLong(Long::parseLong)
                            .sum();
        } catch (IOException exited) {
            return 0;
        }
    }

    private List<String> postmaster() {
        return read(data.resolve("postgres/data/postmaster.pid")).lines().toList();
    }

    private Connection database() throws SQLException {
        return DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:" + postmaster().get(3) + "/postgres?options=-c%20statement_timeout=15min",
                "drover",
                password());
    }

    private String password() {
        return read(data.resolve("postgres/password")).strip();
    }

    /** Gives the number that the SQL selects, or the rows that it changed. */
    long sql(String text) {
        try (Connection connection = database();
                Statement statement = connection.createStatement()) {
            if (!statement.execute(text)) {
                return statement.getLargeUpdateCount();
            }
            try (ResultSet rows = statement.getResultSet()) {
                rows.next();
                return rows.getLong(1);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(text, e);
        }
    }

    private Optional<String> run(List<String> command, Map<String, String> environment) {
        try {
            Path out = Files.createTempFile(scratch, "out", "");
            Path errors = Files.createTempFile(scratch, "errors", "");
            ProcessBuilder builder = new ProcessBuilder(command).directory(scratch.toFile());
            builder.environment().remove("DROVER_JAVA_OPTS");
            builder.environment().putAll(environment);
            Process process = builder.redirectError(errors.toFile())
                    .redirectOutput(out.toFile())
                    .start();
            process.getOutputStream().close();
            process.onExit()
                    .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
            if (process.isAlive() || process.exitValue() != 0) {
                process.destroyForcibly();
                System.err.println(
                        String.join(" ", command) + " failed: " + read(errors).strip());
                return Optional.empty();
            }
            return Optional.of(read(out));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void remove() {
        if (!Files.exists(scratch)) {
            return;
        }
        kill();
        if (run(List.of(launcher.toString(), "down", "--data-dir", data.toString()), Map.of())
                .isEmpty()) {
            throw new IllegalStateException("PostgreSQL may still be running in " + data);
        }
        try (Stream<Path> files = Files.walk(scratch)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        remove();
        Runtime.getRuntime().removeShutdownHook(hook);
    }
}
