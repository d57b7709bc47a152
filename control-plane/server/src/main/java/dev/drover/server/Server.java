package dev.drover.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.Inventory;
import dev.drover.persistence.Presence;
import dev.drover.persistence.Progress;
import dev.drover.persistence.Requirements;
import dev.drover.persistence.Roster;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.postgres.PrivatePostgres;
import dev.drover.protocol.AtomicFiles;
import dev.drover.server.agentlink.Fencer;
import dev.drover.server.agentlink.HostServices;
import dev.drover.server.agentlink.Waker;
import dev.drover.server.api.Api;
import dev.drover.server.api.read.Changes;
import dev.drover.server.auth.HostEnrolment;
import dev.drover.server.auth.Identity;
import dev.drover.server.auth.Tokens;
import dev.drover.server.cluster.Node;
import dev.drover.server.image.ImageStore;
import dev.drover.server.inventory.Holdings;
import dev.drover.server.journal.CatalogProjection;
import dev.drover.server.metrics.Meters;
import dev.drover.server.metrics.Trends;
import dev.drover.server.notice.Notifier;
import dev.drover.server.quota.ServerDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a server's parts together, in the order in which they need each other. */
final class Server implements Presence.Watcher, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final long LONGEST_JOIN_SECONDS = 60;
    private static final long LONGEST_LEAVE_SECONDS = 20;

    private final @Nullable PrivatePostgres postgres;
    private final DataDirectory directory;
    private final Settings settings;
    private final ProgressFile progress;
    private final Presence presence;
    private final Database database;
    private final Roster roster;
    private final Changes changes = new Changes();
    private final Meters meters = new Meters();
    private final Trends trends = new Trends();
    private final Notifier notifier;
    private final CatalogKeeper keeper;
    private final ClusterRecord record;
    private final Tokens tokens;
    private final Node node;
    private final CompletableFuture<End> end = new CompletableFuture<>();
    private final Thread leaver = new Thread(this::leave, "leave");
    private volatile boolean leaving;

    /** Why a server has stopped serving. Unless that is fatal, it starts afresh with these repairs. */
    record End(@Nullable String fatal, Set<Settings.Repair> repairs) {}

    /** It keeps the private database running, if it is given one. */
    Server(
            DataDirectory directory,
            Settings settings,
            DatabaseAddress address,
            @Nullable PrivatePostgres postgres,
            ProgressFile progress,
            Set<Settings.Repair> repairs)
            throws IOException {
        this.directory = directory;
        this.settings = settings;
        this.postgres = postgres;
        this.progress = progress;
        Requirements.check(address);
        presence = new Presence(address);
        database = Database.open(address);
        LOG.info("Using the database at {}", address);
        roster = new Roster(database, presence);
        notifier = new Notifier(database, presence.id(), settings.channels());
        keeper = new CatalogKeeper(database, new CatalogProjection(), notifier.and(new Holdings.Keeper()), news -> {
            changes.announce(news);
            meters.hear(news);
            trends.hear(news);
        });
        ClusterRecord.createIfAbsent(database, Identity::selfSigned);
        repair(repairs);
        keeper.start();
        record = ClusterRecord.load(database);
        tokens = new Tokens(directory.own(), record.id(), database);
        node = new Node(
                new Node.Place(settings.address(), settings.bind(), settings.clusterPort()),
                record,
                database,
                roster,
                presence,
                keeper,
                meters,
                new HostServices(
                        new Waker(settings.wakeCommand()),
                        new Fencer(settings.fenceCommand()),
                        new Inventory(database),
                        this::hostIsAhead,
                        tokens::wasAddedByAdmin));
        node.whenOut().thenRun(() -> fail("The other servers could not reach this one, and have gone on without it."));
    }

    /** Serves until it can no longer. */
    End run() {
        // On a thread of its own, because an actor system that stops meanwhile answers nothing, and times nothing out.
        CompletableFuture<Void> started =
                CompletableFuture.runAsync(this::start, task -> new Thread(task, "start").start());
        CompletableFuture.anyOf(started.exceptionally(failure -> null), end).join();
        try {
            if (!end.isDone()) {
                started.join();
            }
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        return end.join();
    }

    private void start() {
        try {
            serve();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void serve() throws IOException {
        CompletableFuture<Void> member = node.join();
        presence.keep(this);
        ImageStore images = new ImageStore(directory.own().resolve("images"), new Inventory(database), node.system());
        Api api = new Api(
                node,
                database,
                presence,
                keeper,
                changes,
                meters,
                images,
                new ServerDisk(directory.own(), postgres != null),
                tokens,
                new HostEnrolment(tokens, roster, record.id()),
                settings.siteIdentity() == null ? null : settings.siteIdentity().firstToExpire(),
                settings.provider(),
                trends);
        Identity authority = Identity.of(record.authority());
        SSLContext tls = tls(authority);
        awaitMembership(member);
        if (end.isDone()) {
            return;
        }
        roster.admitted();
        roster.advertise(entrance(settings, authority));
        notifier.start();
        if (record.restoring()
                && !new Restoration(record.restoreEpoch(), node.entities(), database, keeper)
                        .finishUnless(end::isDone)) {
            return;
        }
        // A shard that fails to start now does so at its first message.
        node.entities()
                .startShardsOf(tokens.joinedHosts())
                .exceptionally(failure -> null)
                .join();
        try {
            api.listen(settings.bind(), settings.port(), tls, !settings.tls()).join();
        } catch (CompletionException e) {
            throw Settings.portTaken(settings.port());
        }
        node.startScheduling();
        Runtime.getRuntime().addShutdownHook(leaver);
        LOG.info("Serving {}", settings.url());
    }

    private void repair(Set<Settings.Repair> repairs) {
        boolean unasked = repairs.contains(Settings.Repair.RESTORE_UNASKED);
        if (!repairs.isEmpty() && !unasked && roster.hasOthers()) {
            throw new CannotStartException(
                    "--restored, --rebuild-catalog and --only-server need the database to themselves.",
                    "Stop the other servers first.");
        }
        Progress seen = progress.latest();
        // Other servers may have heard the same from other hosts.
        boolean told = repairs.contains(Settings.Repair.RESTORE)
                || (unasked && ClusterRecord.load(database).restoreEpoch() == seen.restoreEpoch());
        presence.startFrom(ClusterRecord.restoreIfRewound(database, seen, told));
        if (repairs.contains(Settings.Repair.ONLY_SERVER)) {
            new Inventory(database)
                    .transact(tables -> tables.images().setSeveralServers(false))
                    .join();
        }
        if (repairs.contains(Settings.Repair.REBUILD_CATALOG)) {
            LOG.info("Rebuilt the catalog from {} events", keeper.rebuild());
        }
    }

    private SSLContext tls(Identity authority) throws IOException {
        AtomicFiles.write(
                directory.own().resolve("ca.pem"), authority.certificatePem().getBytes(UTF_8));
        return (settings.siteIdentity() == null
                        ? authority.issue(settings.address(), record.endorsements())
                        : settings.siteIdentity())
                .context();
    }

    private static Roster.Entrance entrance(Settings settings, Identity authority) {
        Identity signer = requireNonNullElse(settings.siteIdentity(), authority);
        if (!signer.endsInAuthority()) {
            LOG.warn(
                    "--tls-certificate does not end with its authority's certificate. Add that, or hosts will trust only this one, and not its renewal");
        }
        return new Roster.Entrance(settings.url(), signer.anchor());
    }

    private void awaitMembership(CompletableFuture<Void> member) {
        CompletableFuture.anyOf(member, end)
                .completeOnTimeout(null, LONGEST_JOIN_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!member.isDone() && !end.isDone()) {
            throw new CannotStartException(
                    "The other servers of this database did not let this one in.",
                    "Check that each has an --address that the others can reach, and that no firewall closes its --cluster-port; then start it again.");
        }
    }

    private void fail(String cause) {
        if (!leaving) {
            end.complete(new End(cause + " Start it again, and it will rejoin them.", Set.of()));
        }
    }

    private void startAfresh(String cause, Set<Settings.Repair> repairs) {
        if (!leaving && end.complete(new End(null, repairs))) {
            LOG.warn("{}, so this server drops all that it remembers and starts afresh", cause);
        }
    }

    private void hostIsAhead(String host) {
        startAfresh(
                "Host " + host + " has run work that the database does not know of",
                Set.of(Settings.Repair.RESTORE_UNASKED));
    }

    /** Stops at once, and hands nothing over. A process that is about to exit needs none of it but the first step. */
    @Override
    public void close() {
        presence.close();
        if (end.isDone() && end.join().fatal() == null) {
            progress.save(presence.seen());
            Runtime.getRuntime().removeShutdownHook(leaver);
            node.abandon().join();
            keeper.close();
            notifier.close();
            database.close();
        }
    }

    /** Only saves the others the wait: they take over just as well from a server that is killed. */
    private void leave() {
        leaving = true;
        if (!end.isDone()) {
            node.leave()
                    .orTimeout(LONGEST_LEAVE_SECONDS, TimeUnit.SECONDS)
                    .handle((done, failure) -> done)
                    .join();
        }
    }

    @Override
    public void databaseAway() {
        try {
            if (postgres != null) {
                postgres.ensureRunning();
            }
        } catch (IOException | CannotStartException e) {
            LOG.error("Could not restart the private PostgreSQL, and will try again: {}", e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A write that seemed to fail may have landed. */
    @Override
    public void databaseBack() {
        node.reloadCatalog();
        keeper.written();
        tokens.reload();
    }

    @Override
    public void feedReached(long position) {
        keeper.feedReached(position);
    }

    @Override
    public void tokensChanged() {
        tokens.reload();
    }

    @Override
    public void struckOff() {
        if (!ClusterRecord.load(database).authority().equals(record.authority())) {
            startAfresh("The cluster's keys have been replaced", Set.of());
        }
        fail("This server is no longer on the database's roster: the others have gone on without it.");
    }

    @Override
    public void rewound() {
        startAfresh("The database has been rewound", Set.of());
    }

    @Override
    public void progressed(Progress seen) {
        progress.save(seen);
    }
}
