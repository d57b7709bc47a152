package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.Database;
import dev.drover.persistence.UserTables;
import dev.drover.protocol.api.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The users and tokens that this server accepts. It holds them in memory, so a request needs no query. */
public final class Tokens {
    private static final Logger LOG = LoggerFactory.getLogger(Tokens.class);
    private static final Instant NEVER = Instant.parse("9999-12-31T23:59:59Z");
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Database database;

    /** One thread makes every change and reading, so that an older reading never replaces a newer. */
    private final Executor turns = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> new Thread(task, "tokens"));

    /** Bounds the changes that wait, and never a reading, which must not be lost. */
    private final Semaphore waiting = new Semaphore(100);

    private final AtomicBoolean stale = new AtomicBoolean();
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private volatile Known known;

    /** The expiry is by this server's clock, which need not agree with the database's. */
    private record Pass(Caller caller, Instant expiry) {}

    private record Known(UserTables.Contents contents, Map<String, Pass> byHash) {}

    private record Watch(String sha256, Caller caller, CompletableFuture<Void> lapse) {}

    /**
     * Each server makes two tokens at its first start, which all the cluster's servers accept. The admin token speaks
     * for the Unix user who runs the server, who is made an admin.
     */
    public Tokens(Path directory, Database database) throws IOException {
        this.database = database;
        String admin = System.getProperty("user.name");
        enrol(database, directory.resolve("admin.token"), admin);
        enrol(database, directory.resolve("agent.token"), null);
        known = read(database);
    }

    public Optional<Caller> identify(String token) {
        return pass(hash(token)).map(Pass::caller);
    }

    /** Completes when the token no longer stands for this caller in this role. Cancel it to stop watching. */
    public CompletableFuture<Void> lapse(String token, Caller caller) {
        Watch watch = new Watch(hash(token), caller, new CompletableFuture<>());
        watches.add(watch);
        var unused = watch.lapse().whenComplete((lapsed, cancelled) -> watches.remove(watch));
        check(watch);
        long left = pass(watch.sha256())
                .map(pass -> Duration.between(Instant.now(), pass.expiry()).toSeconds() + 1)
                .orElse(0L);
        return watch.lapse().completeOnTimeout(null, left, TimeUnit.SECONDS);
    }

    /** Returns at once. While the database is away it keeps what it knows, and tries again every second. */
    public void reload() {
        if (!stale.getAndSet(true)) {
            turns.execute(() -> {
                stale.set(false);
                try {
                    adopt();
                } catch (RuntimeException e) {
                    LOG.warn("Could not read the tokens again: {}", e.toString());
                    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(this::reload);
                }
            });
        }
    }

    UserTables.Contents contents() {
        return known.contents();
    }

    /** The change is in force on this server by the time that it completes. */
    <T> CompletableFuture<T> change(Function<UserTables, T> change) {
        if (!waiting.tryAcquire()) {
            throw new RejectedExecutionException();
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    waiting.release();
                    T result = UserTables.change(database, change);
                    adopt();
                    return result;
                },
                turns);
    }

    private void adopt() {
        known = read(database);
        watches.forEach(this::check);
    }

    private void check(Watch watch) {
        if (pass(watch.sha256())
                .filter(pass -> pass.caller().equals(watch.caller()))
                .isEmpty()) {
            watch.lapse().complete(null);
        }
    }

    private Optional<Pass> pass(String sha256) {
        return Optional.ofNullable(known.byHash().get(sha256))
                .filter(pass -> Instant.now().isBefore(pass.expiry()));
    }

    private static Known read(Database database) {
        UserTables.Contents contents = UserTables.read(database);
        Duration skew = Duration.between(contents.at(), Instant.now());
        Map<String, Caller> users = new HashMap<>();
        contents.users().forEach(user -> users.put(user.name(), new Caller(user.name(), Role.named(user.role()))));
        Map<String, Pass> byHash = new HashMap<>();
        for (UserTables.Token token : contents.tokens()) {
            Caller caller = token.user() == null ? Caller.AGENT : users.get(token.user());
            if (caller != null) {
                Instant expiry =
                        token.expiresAt() == null ? NEVER : token.expiresAt().plus(skew);
                byHash.putIfAbsent(token.sha256(), new Pass(caller, expiry));
            }
        }
        return new Known(contents, byHash);
    }

    static String newSecret() {
        byte[] secret = new byte[32];
        RANDOM.nextBytes(secret);
        return "drv_" + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
    }

    static String hash(String token) {
        return HexFormat.of().formatHex(Sha256.digest().digest(token.getBytes(UTF_8)));
    }

    /** Makes the file's token known, first replacing one that is missing or was revoked. */
    private static void enrol(Database database, Path file, @Nullable String admin) throws IOException {
        String found = Files.exists(file)
                ? Files.readString(file).replace("\uFEFF", "").strip()
                : "";
        boolean good = !found.isEmpty() && !UserTables.change(database, tables -> tables.isRevoked(hash(found)));
        String token = good ? found : newSecret();
        if (!good) {
            Path draft = Files.createTempFile(file.getParent(), "token", ".new");
            Files.writeString(draft, token + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
        String machine = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        UserTables.change(database, tables -> {
            if (admin != null) {
                tables.putUser(admin, Role.ADMIN.toString());
            }
            return tables.putServerToken(machine + ":" + file, hash(token), admin);
        });
    }
}
