package dev.drover.server;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.Database;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.Ids;
import dev.drover.persistence.ImageTable;
import dev.drover.persistence.Tenancy;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.postgres.PrivatePostgres;
import dev.drover.server.auth.Tokens;
import dev.drover.server.cluster.Node;
import dev.drover.server.cluster.SchedulerActor;
import dev.drover.server.entity.Address;
import dev.drover.server.http.Api;
import dev.drover.server.http.Changes;
import dev.drover.server.image.ImageStore;
import dev.drover.server.journal.CatalogProjection;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a server's parts together, in the order in which they need each other. */
final class Server implements Tenancy.Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final @Nullable PrivatePostgres postgres;
    private final Node node;
    private final CompletableFuture<String> fatal = new CompletableFuture<>();

    /** @param postgres the database to keep running, if it is the private one */
    Server(
            DataDirectory directory,
            int port,
            DatabaseAddress address,
            @Nullable PrivatePostgres postgres,
            boolean rebuildCatalog)
            throws IOException {
        this.postgres = postgres;
        Tenancy tenancy = new Tenancy(address);
        Database database = Database.open(address);
        Catalog catalog = new Catalog(database);
        Changes changes = new Changes();
        CatalogKeeper keeper = new CatalogKeeper(database, new CatalogProjection(), changes::announce);
        if (rebuildCatalog) {
            LOG.info("Rebuilt the catalog from {} events", keeper.rebuild());
        }
        keeper.start();
        node = new Node(database, catalog, keeper);
        ImageStore images = new ImageStore(directory.own().resolve("images"), new ImageTable(database), node.system());
        Api api = new Api(node, new Ids(database), catalog, keeper, changes, images);
        try {
            api.listen(port, Tokens.load(directory.own())).join();
        } catch (CompletionException e) {
            throw portTaken(port);
        }
        tenancy.watch(this);
        node.system()
                .getWhenTerminated()
                .thenRun(() -> fatal.complete("The actor system has ended. See the log above."));
        LOG.info("Serving http://127.0.0.1:{} on the database at {}", port, address);
    }

    static CannotStartException portTaken(int port) {
        return new CannotStartException(
                "Port " + port + " is in use, or not allowed.",
                "Stop what is using it, or choose another with --port.");
    }

    /** Returns, with the reason, only if the server can no longer do its work. */
    String run() {
        return fatal.join();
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
        node.post().tell(Address.SCHEDULER, new SchedulerActor.Recall());
    }

    @Override
    public void takenByAnotherServer(CannotStartException refusal) {
        fatal.complete(refusal.getMessage());
    }
}
