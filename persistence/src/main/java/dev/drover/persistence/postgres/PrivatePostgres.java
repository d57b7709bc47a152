package dev.drover.persistence.postgres;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.DatabaseAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A PostgreSQL that belongs to one data directory: on loopback, with a random password, with fsync on. It outlives the
 * server that started it, and the next server adopts it.
 */
public final class PrivatePostgres {
    private static final Logger LOG = LoggerFactory.getLogger(PrivatePostgres.class);
    private static final String USER = "drover";
    static final String DATA = "data";
    private static final Duration LONGEST_START = Duration.ofMinutes(5);

    /** The children of a killed PostgreSQL keep a new one out until they have noticed. */
    private static final int MOST_STARTS = 20;

    private final Path directory;
    private final Path data;
    private final Path pidFile;
    private final Path log;
    private final Programs programs;
    private final Launcher launcher;
    private int port;

    public static PrivatePostgres in(Path directory, Path pidFile, Path log) throws IOException {
        Files.setPosixFilePermissions(Files.createDirectories(directory), PosixFilePermissions.fromString("rwxr-xr-x"));
        MajorUpgrade.finish(directory);
        Path data = directory.resolve(DATA);
        Programs programs = Files.exists(data)
                ? Programs.of(Integer.parseInt(
                        Files.readString(data.resolve("PG_VERSION")).strip()))
                : Programs.newest();
        return new PrivatePostgres(data, programs, pidFile, log);
    }

    private PrivatePostgres(Path data, Programs programs, Path pidFile, Path log) throws IOException {
        this.directory = requireNonNull(data.getParent());
        this.data = data;
        this.programs = programs;
        this.pidFile = pidFile;
        this.log = log;
        this.launcher = new Launcher(directory, directory.resolve(DATA), programs.directory(), log);
    }

    /** Moves the database to the newest major version, and says what was done. No server may be using it. */
    public String upgrade() throws IOException, InterruptedException {
        if (!Files.exists(data)) {
            throw new CannotStartException(
                    "There is no private database in " + directory + ".", "Give the server's own --data-dir.");
        }
        Programs newest = Programs.newest();
        if (newest.version() <= programs.version()) {
            return "The database is on PostgreSQL " + programs.version()
                    + ", and no newer one is installed. Nothing was changed.";
        }
        return new MajorUpgrade(
                        directory, this, new PrivatePostgres(directory.resolve(MajorUpgrade.NEW), newest, pidFile, log))
                .run();
    }

    int version() {
        return programs.version();
    }

    Launcher launcher() {
        return launcher;
    }

    /** Makes the database if there is none, and starts it if it is not running. Its address stays the same. */
    public synchronized DatabaseAddress ensureRunning() throws IOException, InterruptedException {
        if (!Files.exists(data)) {
            create();
        }
        Postmaster postmaster = awaitReady();
        port = postmaster.port();
        Path draft = Files.writeString(pidFile.resolveSibling("postgres.pid.new"), postmaster.pid() + "\n");
        Files.move(draft, pidFile, StandardCopyOption.ATOMIC_MOVE);
        // With SCRAM it proves that it knows the password, which whoever took its port while it was down would not.
        return new DatabaseAddress(
                "jdbc:postgresql://127.0.0.1:" + port + "/postgres?requireAuth=scram-sha-256",
                USER,
                Files.readString(directory.resolve("password")).strip());
    }

    /** Stops it without waiting for its clients. */
    public synchronized void stop() throws IOException, InterruptedException {
        Optional<Postmaster> running = Postmaster.running(data);
        if (running.isPresent()) {
            launcher.start("pg_ctl", "stop", "--mode=fast", "--pgdata=" + Launcher.HOME + "/" + data.getFileName())
                    .waitFor(90, TimeUnit.SECONDS);
        }
        Files.deleteIfExists(pidFile);
    }

    // It is made under another name, so that an interrupted first start leaves no half-made database.
    private void create() throws IOException, InterruptedException {
        LOG.info("Making a private PostgreSQL in {}", directory);
        Path draft = Files.createTempDirectory(directory, "data-");
        launcher.handOver(draft);
        Process initdb = launcher.start(
                "initdb",
                "--pgdata=" + Launcher.HOME + "/" + draft.getFileName(),
                "--username=" + USER,
                "--pwfile=" + Launcher.HOME + "/" + password().getFileName(),
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--data-checksums");
        if (!initdb.waitFor(LONGEST_START.toSeconds(), TimeUnit.SECONDS) || initdb.exitValue() != 0) {
            initdb.destroyForcibly();
            throw failure("could not be made");
        }
        Files.move(draft, data, StandardCopyOption.ATOMIC_MOVE);
        sync(directory);
    }

    /** A new one, unless a database has it already. */
    private Path password() throws IOException {
        Path file = directory.resolve("password");
        if (Files.exists(directory.resolve(DATA))) {
            return file;
        }
        byte[] secret = new byte[24];
        new SecureRandom().nextBytes(secret);
        Files.deleteIfExists(file);
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        sync(Files.writeString(file, HexFormat.of().formatHex(secret) + "\n"));
        launcher.handOver(file);
        return file;
    }

    private Postmaster awaitReady() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + LONGEST_START.toNanos();
        Process started = null;
        for (int starts = 0; System.nanoTime() - deadline < 0; Thread.sleep(20)) {
            Optional<Postmaster> running = Postmaster.running(data);
            if (running.isPresent() && running.get().ready()) {
                return running.get();
            }
            if (running.isEmpty() && (started == null || !started.isAlive())) {
                if (starts == MOST_STARTS) {
                    break;
                }
                Thread.sleep(50L * starts++);
                started = start();
            }
        }
        throw failure("did not start");
    }

    private Process start() throws IOException {
        LOG.info("Starting the private PostgreSQL");
        return launcher.start(
                "postgres",
                "-D",
                Launcher.HOME + "/" + data.getFileName(),
                "-c",
                "cluster_name=drover",
                "-c",
                "port=" + (port == 0 ? freePort() : port),
                "-c",
                "listen_addresses=127.0.0.1",
                "-c",
                "unix_socket_directories=",
                "-c",
                "fsync=on",
                "-c",
                "jit=off",
                "-c",
                "log_checkpoints=off",
                "-c",
                "dynamic_shared_memory_type=mmap");
    }

    CannotStartException failure(String what) throws IOException {
        return new CannotStartException(
                "The private PostgreSQL " + what + " (" + launcher.lastComplaint() + ").", "See " + log + ".");
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }
}
