package dev.drover.server;

import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.server.cluster.Post;
import dev.drover.server.entity.Address;
import dev.drover.server.host.HostCommand;
import dev.drover.server.scheduler.Switch;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a database that came from a backup safe to go on from. The world has moved on since: ids and claims have been
 * used that it does not know, and queued jobs may have run. So the counters jump ahead, and the scheduler is paused.
 */
final class Restoration {
    private static final Logger LOG = LoggerFactory.getLogger(Restoration.class);
    private static final int HOSTS_AT_ONCE = 500;

    private Restoration() {}

    /** Safe to repeat, and repeated at each start until it has once been finished. */
    static void finish(long epoch, Post post, Database database, CatalogKeeper keeper) {
        post.command(Address.SWITCH, new Switch.Set(true)).join();
        keeper.fresh().join();
        for (String after = ""; after != null; ) {
            Catalog.Slice hosts = new Catalog(database)
                    .list(Catalog.Filter.all("host"), after, HOSTS_AT_ONCE)
                    .join();
            hosts.entries().stream()
                    .map(host -> post.command(Address.parse(host.actor()), new HostCommand.Restore(epoch)))
                    .toList()
                    .forEach(CompletableFuture::join);
            after = hosts.more() ? hosts.last().sortKey() : null;
        }
        ClusterRecord.endRestore(database);
        LOG.warn("Restored from a backup. The scheduler is paused: look over the queue and the hosts, then resume it");
    }
}
