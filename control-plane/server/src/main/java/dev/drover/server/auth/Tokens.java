package dev.drover.server.auth;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Database;
import dev.drover.persistence.HostTables;
import dev.drover.persistence.UserTables;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.Texts;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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

/** The users, hosts and tokens that this server accepts. It holds them in memory, so a request needs no query. */
public final class Tokens {
    private static final Logger LOG = LoggerFactory.getLogger(Tokens.class);

    public final TokenSeal seal = new TokenSeal();

    private final Database database;
    private final KeptRevocations revocations;

    /** One thread makes every change and reading, so that an older reading never replaces a newer. */
    private final Executor turns = new ThreadPoolExecutor(
            0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> new Thread(task, "tokens"));

    /** Bounds the changes that wait, and never a reading, which must not be lost. */
    private final Semaphore waiting = new Semaphore(100);

    private final AtomicBoolean stale = new AtomicBoolean();
    private static final Duration LONGEST_VOUCHED_STREAM = Duration.ofDays(1);

    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private volatile TokenIndex known;

    /** Only that thread knows it. */
    private @Nullable CompletableFuture<Void> reading;

    private record Watch(
            String token, Caller caller, @Nullable Instant asOf, CompletableFuture<Void> lapse) {}

    /**
     * Each server makes a token at its first start, which all the cluster's servers accept. It speaks for the Unix user
     * who runs the server, who is made an admin.
     */
    public Tokens(Path directory, String clusterId, Database database) throws IOException {
        this.database = database;
        revocations = new KeptRevocations(directory.resolve("revocations.json"), clusterId, database);
        revocations.reconcile();
        enrol(database, directory.resolve("admin.token"), System.getProperty("user.name"));
        known = read(database);
    }

    public Optional<Caller> identify(String token) {
        return pass(token).map(TokenIndex.Pass::caller);
    }

    /** Only then may a system account have work. */
    public boolean wasAddedByAdmin(String account) {
        return known.wasAddedByAdmin(account);
    }

    /** Those that the identity provider gave at a sign-in that still lasts, each as {@code @NAME}. */
    public List<String> groupsOf(String account) {
        return known.groupsOf(account, Instant.now()).stream()
                .map(group -> UserList.GROUP + group)
                .toList();
    }

    /** Whether the identity provider had anyone in it at their last sign-in. */
    public boolean isProvidersGroup(String name) {
        return contents().users().stream()
                .map(UserTables.User::signIn)
                .anyMatch(last -> last != null && last.groups().contains(name));
    }

    /** Empty for an account that is no user's. */
    public Optional<Role> roleOf(String account) {
        return known.roleOf(account);
    }

    /** Completes when the token no longer stands for this caller in this role. Cancel it to stop watching.
     *
     * @param unresumable the caller cannot go on with a new token, so a voucher's brief life does not end the watch
     */
    public CompletableFuture<Void> lapse(String token, Caller caller, boolean unresumable) {
        boolean outlasts = unresumable && caller.kind() == Caller.Kind.VOUCHED;
        Watch watch = new Watch(token, caller, outlasts ? Instant.now() : null, new CompletableFuture<>());
        watches.add(watch);
        var unused = watch.lapse().whenComplete((lapsed, cancelled) -> watches.remove(watch));
        check(watch);
        long left = pass(watch.token())
                .map(pass -> Duration.between(Instant.now(), pass.expiry()).toSeconds() + 1)
                .orElse(0L);
        return watch.lapse()
                .completeOnTimeout(null, outlasts ? LONGEST_VOUCHED_STREAM.toSeconds() : left, TimeUnit.SECONDS);
    }

    /** Returns at once. While the database is away it keeps what it knows, and tries again every second. */
    public void reload() {
        if (!database.isClosed() && !stale.getAndSet(true)) {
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

    public List<String> joinedHosts() {
        return known.contents().credentials().stream()
                .map(HostTables.Credential::host)
                .toList();
    }

    UserTables.Contents contents() {
        return known.contents();
    }

    TokenIndex index() {
        return known;
    }

    /** The change is in force on this server by the time that it completes. */
    <T> CompletableFuture<T> change(Function<UserTables, T> change) {
        if (!waiting.tryAcquire()) {
            throw new RejectedExecutionException();
        }
        return completedFuture(change)
                .thenComposeAsync(
                        same -> {
                            waiting.release();
                            T result = UserTables.change(database, change);
                            return nextReading().thenApply(adopted -> result);
                        },
                        turns);
    }

    /** One reading serves all the changes that are waiting now, as when a whole site's hosts join. */
    private CompletableFuture<Void> nextReading() {
        CompletableFuture<Void> next = reading;
        if (next == null) {
            next = CompletableFuture.runAsync(
                    () -> {
                        reading = null;
                        adopt();
                    },
                    turns);
            reading = next;
        }
        return next;
    }

    private void adopt() {
        revocations.reconcile();
        known = read(database);
        watches.forEach(this::check);
    }

    private void check(Watch watch) {
        if (known.of(watch.token(), requireNonNullElseGet(watch.asOf(), Instant::now))
                .filter(pass -> pass.caller().equals(watch.caller()))
                .isEmpty()) {
            watch.lapse().complete(null);
        }
    }

    private Optional<TokenIndex.Pass> pass(String token) {
        return known.of(token, Instant.now());
    }

    private static TokenIndex read(Database database) {
        return new TokenIndex(UserTables.read(database), Instant.now());
    }

    /** Makes the file's token known, first replacing one that is missing or was revoked. */
    private static void enrol(Database database, Path file, String admin) throws IOException {
        String found = Files.exists(file) ? Texts.readStripped(file) : "";
        boolean good =
                !found.isEmpty() && !UserTables.change(database, tables -> tables.isRevoked(Secrets.hash(found)));
        String token = good ? found : Secrets.next();
        if (!good) {
            Path draft = Files.createTempFile(file.getParent(), "token", ".new");
            Files.writeString(draft, token + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
        String machine = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        UserTables.change(database, tables -> {
            boolean ranServer = tables.contents().tokens().stream()
                    .anyMatch(held -> held.origin() != null && held.user().equals(admin));
            // A job under a server's account could read its token, so no host speaks for that unless an admin says so.
            if (tables.putUser(admin, Role.ADMIN.toString()).hosts() == null && !ranServer) {
                tables.setHosts(admin, List.of());
            }
            return tables.putServerToken(machine + ":" + file, Secrets.hash(token), admin);
        });
    }
}
