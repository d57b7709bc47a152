package dev.drover.server;

import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.VmState;
import dev.drover.server.cluster.Post;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.HostCommand;
import dev.drover.server.scheduler.Switch;
import dev.drover.server.vm.VmCommand;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a database that came from a backup safe to go on from. The world has moved on since: ids and claims have been
 * used that it does not know, and queued jobs may have run. So the counters jump ahead, and the scheduler is paused.
 */
final class Restoration {
    private static final Logger LOG = LoggerFactory.getLogger(Restoration.class);
    private static final int AT_ONCE = 500;

    private Restoration() {}

    /** Safe to repeat, and repeated at each start until it has once been finished. */
    static void finish(long epoch, Post post, Database database, CatalogKeeper keeper) {
        post.command(Address.SWITCH, new Switch.Set(true)).join();
        keeper.fresh().join();
        tellEach(Filter.all("host"), new HostCommand.Restore(epoch), post, database);
        tellEach(
                new Filter(
                        "vm",
                        Arrays.stream(VmState.values())
                                .filter(state -> state != VmState.DELETED)
                                .map(Object::toString)
                                .toList(),
                        null,
                        null),
                new VmCommand.Restore(epoch),
                post,
                database);
        ClusterRecord.endRestore(database);
        LOG.warn("Restored from a backup. The scheduler is paused: look over the queue and the hosts, then resume it");
    }

    private static void tellEach(Filter which, Command command, Post post, Database database) {
        for (String after = ""; after != null; ) {
            Catalog.Slice some =
                    new Catalog(database).list(which, after, AT_ONCE).join();
            some.entries().stream()
                    .map(entry -> post.command(Address.parse(entry.actor()), command))
                    .toList()
                    .forEach(CompletableFuture::join);
            after = some.more() ? some.last().sortKey() : null;
        }
    }
}
