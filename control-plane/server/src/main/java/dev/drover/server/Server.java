package dev.drover.server;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.Inventory;
import dev.drover.persistence.Presence;
import dev.drover.persistence.Roster;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.postgres.PrivatePostgres;
import dev.drover.server.auth.Admissions;
import dev.drover.server.auth.Identity;
import dev.drover.server.auth.Tokens;
import dev.drover.server.cluster.Fencer;
import dev.drover.server.cluster.Node;
import dev.drover.server.cluster.Waker;
import dev.drover.server.image.ImageStore;
import dev.drover.server.journal.CatalogProjection;
import dev.drover.server.metrics.Meters;
import dev.drover.server.routes.Api;
import dev.drover.server.routes.Changes;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a server's parts together, in the order in which they need each other. */
final class Server implements Presence.Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final long LONGEST_JOIN_SECONDS = 60;
    private static final long LONGEST_LEAVE_SECONDS = 20;

    private final @Nullable PrivatePostgres postgres;
    private final CatalogKeeper keeper;
    private final Tokens tokens;
    private final Node node;
    private final CompletableFuture<String> fatal = new CompletableFuture<>();
    private volatile boolean leaving;

    /** It keeps the private database running, if it is given one. */
    Server(DataDirectory directory, Settings settings, DatabaseAddress address, @Nullable PrivatePostgres postgres)
            throws IOException {
        this.postgres = postgres;
        Presence presence = new Presence(address);
        Database database = Database.open(address);
        Roster roster = new Roster(database, presence);
        Changes changes = new Changes();
        Meters meters = new Meters();
        keeper = new CatalogKeeper(database, new CatalogProjection(), news -> {
            changes.announce(news);
            meters.hear(news);
        });
        repair(settings.repairs(), database, roster);
        keeper.start();
        ClusterRecord record = ClusterRecord.load(database, Identity::selfSigned);
        tokens = new Tokens(directory.own(), database);
        node = new Node(
                new Node.Place(settings.address(), settings.clusterPort()),
                record,
                database,
                roster,
                keeper,
                meters,
                new Waker(settings.wakeCommand()), new Fencer(settings.fenceCommand()));
        node.system()
                .getWhenTerminated()
                .thenRun(() -> fail("The other servers could not reach this one, and have gone on without it."));

        CompletableFuture<Void> member = node.join();
        presence.keep(this);
        ImageStore images = new ImageStore(directory.own().resolve("images"), new Inventory(database), node.system());
        Api api = new Api(
                node,
                database,
                keeper,
                changes,
                meters,
                images,
                tokens,
                new Admissions(tokens, roster, record.id()),
                settings.siteIdentity() == null ? null : settings.siteIdentity().firstToExpire());
        Identity authority = Identity.of(record.authority());
        SSLContext tls = tls(settings, authority, directory);
        awaitMembership(member);
        roster.admitted();
        roster.advertise(entrance(settings, authority));
        if (record.restoring()) {
            Restoration.finish(record.restoreEpoch(), node.post(), database, keeper);
        }
        try {
            api.listen(settings.address(), settings.port(), tls).join();
        } catch (CompletionException e) {
            throw Settings.portTaken(settings.port());
        }
        node.startScheduling();
        Runtime.getRuntime().addShutdownHook(new Thread(this::leave, "leave"));
        LOG.info("Serving {} on the database at {}", settings.url(), address);
    }

    private void repair(Set<Settings.Repair> repairs, Database database, Roster roster) {
        if (!repairs.isEmpty() && roster.hasOthers()) {
            throw new CannotStartException(
                    "--restored, --rebuild-catalog and --only-server need the database to themselves.",
                    "Stop the other servers first.");
        }
        if (repairs.contains(Settings.Repair.RESTORE)) {
            ClusterRecord.beginRestore(database);
        }
        if (repairs.contains(Settings.Repair.ONLY_SERVER)) {
            new Inventory(database)
                    .transact(tables -> tables.images().setSeveralServers(false))
                    .join();
        }
        if (repairs.contains(Settings.Repair.REBUILD_CATALOG)) {
            LOG.info("Rebuilt the catalog from {} events", keeper.rebuild());
        }
    }

    private static @Nullable SSLContext tls(Settings settings, Identity authority, DataDirectory directory)
            throws IOException {
        Files.writeString(directory.own().resolve("ca.pem"), authority.certificatePem());
        if (!settings.tls()) {
            return null;
        }
        return (settings.siteIdentity() == null ? authority.issue(settings.address()) : settings.siteIdentity())
                .context();
    }

    private static Roster.Entrance entrance(Settings settings, Identity authority) {
        Identity signer = requireNonNullElse(settings.siteIdentity(), authority);
        if (!signer.endsInAuthority()) {
            LOG.warn(
                    "--tls-certificate does not end with its authority's certificate. Add that, or hosts will trust only this one, and not its renewal");
        }
        return new Roster.Entrance(settings.url(), settings.tls() ? signer.anchor() : null);
    }

    private void awaitMembership(CompletableFuture<Void> member) {
        CompletableFuture.anyOf(member, fatal)
                .completeOnTimeout(null, LONGEST_JOIN_SECONDS, TimeUnit.SECONDS)
                .join();
        if (!member.isDone()) {
            throw new CannotStartException(
                    "The other servers of this database did not let this one in.",
                    "Check that each has an --address that the others can reach, and that no firewall closes its --cluster-port; then start it again.");
        }
    }

    /** Returns, with the reason, only if the server can no longer do its work. */
    String run() {
        return fatal.join();
    }

    private void fail(String cause) {
        if (!leaving) {
            fatal.complete(cause + " Start it again, and it will rejoin them.");
        }
    }

    /** Only saves the others the wait: they take over just as well from a server that is killed. */
    private void leave() {
        leaving = true;
        if (!fatal.isDone()) {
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
        node.recall();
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
        fail("This server is no longer on the database's roster: the others have gone on without it.");
    }
}
