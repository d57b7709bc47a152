package dev.drover.agent.vm;

import dev.drover.agent.work.Directories;
import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The VMs' records, and the tombstones that take over from them. A record refuses late starts for as long as it exists;
 * after that, the highest claim that is over on each slot does, so a host has at most one tombstone a slot.
 */
final class VmStore {
    private record Tombstone(int version, int slot, long claim) {}

    private final VmFiles files;
    private final Map<Integer, Long> buried = new ConcurrentHashMap<>();

    VmStore(VmFiles files) throws IOException {
        this.files = files;
        for (Path file : Directories.list(files.tombstones(), "*.json")) {
            StateFiles.read(file, VmRecord.VERSION, Tombstone.class)
                    .ifPresent(tombstone -> buried.put(tombstone.slot(), tombstone.claim()));
        }
    }

    List<VmRecord> load() throws IOException {
        List<VmRecord> records = new ArrayList<>();
        for (Path home : Directories.list(files.vms(), "[1-9]*")) {
            Path file = files.record(home.getFileName().toString());
            if (Files.exists(file)) {
                StateFiles.read(file, VmRecord.VERSION, VmRecord.class).ifPresent(records::add);
            } else if (Files.isDirectory(home)) {
                // All that a crash leaves before the first save, or after the last step of a delete.
                Directories.clear(home, "*.new");
                if (Directories.list(home, "*").isEmpty()) {
                    Files.delete(home);
                }
            }
        }
        return records;
    }

    void save(VmRecord record) throws IOException {
        if (!Files.isDirectory(files.home(record.id()))) {
            Files.createDirectory(files.home(record.id()), Directories.OWNER_ONLY);
            AtomicFiles.sync(files.vms());
        }
        StateFiles.write(files.record(record.id()), record);
    }

    boolean isBuried(Attempt attempt) {
        return attempt.claim() <= buried.getOrDefault(attempt.slot(), Long.MIN_VALUE);
    }

    /** Removes all that a VM has here. Its disks go first, which makes room for the tombstone on a full disk. */
    void erase(Attempt last) throws IOException {
        String id = last.workload().id();
        for (Path file : Directories.list(files.home(id), "*")) {
            if (!file.equals(files.record(id))) {
                Directories.remove(file);
            }
        }
        bury(last);
        Directories.clear(files.vms(), id);
        AtomicFiles.sync(files.vms());
    }

    synchronized void bury(Attempt attempt) throws IOException {
        if (!isBuried(attempt)) {
            Tombstone tombstone = new Tombstone(VmRecord.VERSION, attempt.slot(), attempt.claim());
            StateFiles.write(files.tombstones().resolve(attempt.slot() + ".json"), tombstone);
            buried.put(attempt.slot(), attempt.claim());
        }
    }
}
