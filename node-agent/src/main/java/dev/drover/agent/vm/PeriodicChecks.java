package dev.drover.agent.vm;

import dev.drover.agent.disk.BackupFiles;
import dev.drover.agent.disk.Datastores;
import dev.drover.agent.disk.ImageSweeper;
import dev.drover.agent.network.GuestNetworks;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.Lanes;
import dev.drover.agent.work.Threads;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What nothing announces: how full each datastore is, which images are unused, and whether guests' networks stand. */
record PeriodicChecks(Lanes lanes, ScheduledExecutorService timer, Set<String> underWay) {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicChecks.class);
    private static final Duration BETWEEN_RENEWALS = Duration.ofSeconds(10);
    private static final Duration BETWEEN_MEASURES = Duration.ofSeconds(3);

    PeriodicChecks(Lanes lanes, ScheduledExecutorService timer) {
        this(lanes, timer, ConcurrentHashMap.newKeySet());
    }

    void renew(GuestNetworks networks) {
        Threads.repeat(timer, Duration.ZERO, BETWEEN_RENEWALS, () -> run("networks", networks::renew));
    }

    /** Also each time that libvirtd is reached again. */
    void survey(HostModels models) {
        run("models", models::survey);
    }

    void measure(Datastores stores, DiskGauge gauge) {
        Threads.repeat(timer, Duration.ZERO, BETWEEN_MEASURES, () -> {
            run("space " + VmSpec.LOCAL, () -> gauge.measure(null));
            stores.marks().keySet().forEach(name -> run("space " + name, () -> gauge.measure(name)));
        });
    }

    void sweep(Datastores stores, ImageSweeper sweeper, Machines machines, Duration pause) {
        Threads.repeat(timer, Duration.ZERO, pause, () -> {
            run("datastore " + VmSpec.LOCAL, () -> sweeper.sweep(stores.open(null), Instant.now()));
            stores.marks()
                    .keySet()
                    .forEach(name -> run("datastore " + name, () -> sweeper.sweep(stores.open(name), Instant.now())));
            machines.records()
                    .forEach(record -> run(
                            "backups " + record.id(),
                            () -> BackupFiles.sweep(
                                    stores.open(record.disks().datastore()).home(record.id()), Instant.now())));
            machines.records()
                    .filter(record -> record.over() && record.disks().datastore() != null)
                    .forEach(record -> run(record.id(), () -> machines.tidy(record.id())));
        });
    }

    /** Each check has a lane, so one that hangs holds up no other, and is not begun again meanwhile. */
    private void run(String lane, Step.Work work) {
        if (underWay.add(lane)) {
            boolean taken = lanes.run(lane, () -> {
                try {
                    work.run();
                } catch (IOException | InterruptedException e) {
                    LOG.info("Checking {} must wait: {}", lane, Failures.describe(e));
                } finally {
                    underWay.remove(lane);
                }
            });
            if (!taken) {
                underWay.remove(lane);
            }
        }
    }
}
