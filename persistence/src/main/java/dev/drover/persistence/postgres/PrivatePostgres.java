package dev.drover.persistence.postgres;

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
import java.util.OptionalInt;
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
    private static final Duration LONGEST_START = Duration.ofMinutes(5);

    /** The children of a killed PostgreSQL keep a new one out until they have noticed. */
    private static final int MOST_STARTS = 20;

    private final Path directory;
    private final Path data;
    private final Path pidFile;
    private final Path log;
    private final Launcher launcher;
    private int port;

    public PrivatePostgres(Path directory, Path pidFile, Path log) throws IOException {
        this.directory = Files.createDirectories(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        this.data = directory.resolve("data");
        this.pidFile = pidFile;
        this.log = log;
        OptionalInt version = Files.exists(data)
                ? OptionalInt.of(Integer.parseInt(
                        Files.readString(data.resolve("PG_VERSION")).strip()))
                : OptionalInt.empty();
        this.launcher = new Launcher(directory, data, Programs.find(version), log);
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
            launcher.start("pg_ctl", "stop", "--mode=fast", "--pgdata=" + Launcher.HOME + "/data")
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
                "--pwfile=" + Launcher.HOME + "/" + newPassword().getFileName(),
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

    private Path newPassword() throws IOException {
        Path file = directory.resolve("password");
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
                Launcher.HOME + "/data",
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

    private CannotStartException failure(String what) throws IOException {
        return new CannotStartException(
                "The private PostgreSQL " + what + " (" + launcher.lastComplaint() + ").", "See " + log + ".");
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }
}
