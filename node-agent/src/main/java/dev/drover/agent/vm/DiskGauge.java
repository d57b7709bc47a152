package dev.drover.agent.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.disk.Datastore;
import dev.drover.agent.disk.Datastores;
import dev.drover.agent.disk.QemuImg;
import dev.drover.agent.work.Directories;
import dev.drover.agent.work.Gap;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.api.vm.VmSpec;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures the datastores, and holds running guests' serial logs to their size. */
final class DiskGauge {
    private static final long LOG_START = 1 << 20;
    private static final long LOG_END = 7 << 20;

    private final Datastores stores;
    private final double overcommit;
    private final Supplier<Stream<VmRecord>> records;
    private final NavigableMap<String, VmSupport.Space> space = new ConcurrentSkipListMap<>();
    private volatile NavigableMap<String, Long> localDiskBytes = new TreeMap<>();

    DiskGauge(Datastores stores, double overcommit, Supplier<Stream<VmRecord>> records) {
        this.stores = stores;
        this.overcommit = overcommit;
        this.records = records;
    }

    /** As last measured; it never waits. */
    VmSupport.Storage storage() {
        return new VmSupport.Storage(overcommit, new TreeMap<>(space), localDiskBytes);
    }

    /** With no name, the local one. A change of under a hundredth is not taken in, since the server journals each. */
    void measure(@Nullable String datastore) throws IOException {
        Datastore store = stores.open(datastore);
        File disk = requireNonNull(store.root().getParent()).toFile();
        File own = Files.exists(store.root()) ? store.root().toFile() : disk;
        var found = new VmSupport.Space(own.getTotalSpace(), own.getUsableSpace());
        if (found.sizeBytes() > 0) {
            space.merge(
                    requireNonNullElse(datastore, VmSpec.LOCAL),
                    found,
                    (known, next) -> Math.abs(next.freeBytes() - known.freeBytes())
                                            + Math.abs(next.sizeBytes() - known.sizeBytes())
                                    > known.sizeBytes() / 100
                            ? next
                            : known);
        }
        NavigableMap<String, Long> promised = new TreeMap<>();
        for (VmRecord vm : records.get()
                .filter(record -> Objects.equals(record.disks().datastore(), datastore))
                .toList()) {
            if (!vm.over()) {
                capLog(store.console(vm.id()));
            }
            if (datastore == null && vm.disks().kept()) {
                promised.put(vm.id(), promised(store.home(vm.id())));
            }
        }
        if (datastore == null) {
            long volumes = promised(store.volumes());
            if (volumes > 0) {
                promised.put("volumes", volumes);
            }
            localDiskBytes = promised;
        }
    }

    /** A VM that is being deleted, or whose disk is damaged, must not stop the count. */
    private static long promised(Path home) {
        long bytes = 0;
        try {
            for (Path disk : Directories.list(home, "*.qcow2")) {
                bytes += Math.max(0, Math.min(QemuImg.size(disk), 1L << 50));
            }
        } catch (IOException e) {
            return bytes;
        }
        return bytes;
    }

    /** Where no hole can be punched, as on NFS before 4.2, the log begins again after its start. */
    private static void capLog(Path log) throws IOException {
        long size = log.toFile().length();
        // Part of a block would be zeroed, and not dropped.
        long whole = size - size % LOG_START;
        if (whole > LOG_START + LOG_END && !new Gap(LOG_START, whole - LOG_END).punch(log)) {
            try (FileChannel file = FileChannel.open(log, StandardOpenOption.WRITE)) {
                file.truncate(LOG_START)
                        .write(ByteBuffer.wrap("\n[drover: output was dropped here]\n".getBytes(UTF_8)), LOG_START);
            }
        }
    }
}
