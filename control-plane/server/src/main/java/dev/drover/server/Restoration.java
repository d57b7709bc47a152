package dev.drover.server;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.ClusterRecord;
import dev.drover.persistence.Database;
import dev.drover.persistence.UserTables;
import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.CatalogKeeper;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.RefusedException;
import dev.drover.server.api.vm.VmRoutes;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.host.HostCommand;
import dev.drover.server.runtime.EntityRouter;
import dev.drover.server.scheduler.SchedulerPause;
import dev.drover.server.vm.VmCommand;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a database that was rewound safe to go on from. The world has moved on since: ids and claims have been used that
 * it does not know, and queued jobs may have run. So the counters jump ahead, and the scheduler is paused.
 */
record Restoration(long epoch, EntityRouter entities, Database database, CatalogKeeper keeper) {
    private static final Logger LOG = LoggerFactory.getLogger(Restoration.class);
    private static final int AT_ONCE = 500;
    private static final int MOST_TRIES = 30;

    /** Safe to repeat, and repeated at each start until it has once been finished. False if it was called off. */
    boolean finishUnless(BooleanSupplier calledOff) {
        for (int tries = 1; !calledOff.getAsBoolean(); tries++) {
            try {
                finish();
                return true;
            } catch (CompletionException e) {
                if (tries == MOST_TRIES) {
                    throw new CannotStartException(
                            "The restore could not be finished: " + e.getCause() + ".",
                            "Start the server again, and it will go on.");
                }
                // Servers that join meanwhile move the actors.
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
        return false;
    }

    private void finish() {
        tell(Address.SWITCH, new SchedulerPause.Restore()).join();
        keeper.fresh().join();
        tellEach(Filter.all("host"), new HostCommand.Restore(epoch));
        UserTables.change(database, tables -> tables.revocations().hostsThatJoinedUnknown())
                .forEach((host, stillJoined) -> tell(
                                Address.host(host), new HostCommand.Expect(host, epoch, stillJoined))
                        .join());
        tellEach(new Filter(VmRoutes.KIND, VmRoutes.LIVE, null, null), new VmCommand.Restore(epoch));
        ClusterRecord.endRestore(database);
        LOG.warn(
                "The database was restored or rewound. The scheduler is paused: look over the queue and the hosts, then resume it");
    }

    private void tellEach(Filter which, Command command) {
        for (String after = ""; after != null; ) {
            Catalog.Slice some =
                    new Catalog(database).list(which, after, AT_ONCE).join();
            some.entries().stream()
                    .map(entry -> tell(Address.parse(entry.actor()), command))
                    .toList()
                    .forEach(CompletableFuture::join);
            after = some.more() ? some.last().sortKey() : null;
        }
    }

    /** A damaged actor refuses, and must not stop the others. */
    private CompletableFuture<?> tell(Address actor, Command command) {
        return entities.command(actor, command).handle((state, failure) -> {
            if (failure != null
                    && !(failure.getCause() instanceof RefusedException refused
                            && !refused.refusal().isPassing())) {
                throw new CompletionException(failure);
            }
            return actor;
        });
    }
}
