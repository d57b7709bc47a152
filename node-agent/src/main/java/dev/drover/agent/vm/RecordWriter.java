package dev.drover.agent.vm;

import dev.drover.agent.libvirt.Hypervisor;
import dev.drover.agent.work.Failures;
import dev.drover.agent.work.HostFault;
import dev.drover.protocol.agent.MigrationEndpoint;
import dev.drover.protocol.agent.Report;
import java.io.IOException;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An attempt's present record. Each change is written down, and reported if the server should know. */
final class RecordWriter {
    private static final Logger LOG = LoggerFactory.getLogger(RecordWriter.class);

    private final VmServices host;
    private volatile VmRecord record;

    /** Not stored, as it closes with the agent. */
    private volatile @Nullable MigrationEndpoint endpoint;

    /** Not stored, as libvirt is asked again. */
    private volatile @Nullable Boolean paused;

    private volatile boolean diskFull;

    RecordWriter(VmServices host, VmRecord record) {
        this.host = host;
        this.record = record;
    }

    VmRecord record() {
        return record;
    }

    Report.VmReport report() {
        return record.report(endpoint, paused, diskFull);
    }

    /** Reports a guest that has been paused, or runs again. */
    void see(Hypervisor.State state) {
        boolean full = state == Hypervisor.State.DISK_FULL;
        boolean seen = full || state == Hypervisor.State.PAUSED;
        if (record.startedAt() != null
                && (seen || state == Hypervisor.State.RUNNING)
                && (!Objects.equals(paused, seen) || diskFull != full)) {
            paused = seen;
            diskFull = full;
            host.sink().accept(report());
        }
    }

    String domain() {
        return host.domains().name(record.id());
    }

    void show(@Nullable MigrationEndpoint open) {
        endpoint = open;
        if (open != null) {
            host.sink().accept(report());
        }
    }

    void end(Verdict verdict) {
        note(record.ending(verdict, Instant.now()));
    }

    /** For an intent, which must be on disk before it is acted on. */
    void commit(VmRecord next) throws IOException {
        try {
            host.store().save(next);
        } catch (IOException e) {
            throw new HostFault("its agent cannot write its records", Failures.describe(e));
        }
        adopt(next);
    }

    /** For what holds whether or not it can be written down: a VM must still stop when the disk is full. */
    void note(VmRecord next) {
        try {
            if (!next.equals(record)) {
                host.store().save(next);
            }
        } catch (IOException e) {
            LOG.error("Cannot record the state of VM {}: {}", next.id(), Failures.describe(e));
        }
        adopt(next);
    }

    /** For what can wait for the next write. */
    void adopt(VmRecord next) {
        boolean news = !next.report(endpoint, paused, diskFull).equals(report());
        if (record.startedAt() == null && next.startedAt() != null) {
            paused = false;
        }
        record = next;
        if (news) {
            host.sink().accept(report());
        }
    }
}
