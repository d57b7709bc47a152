package dev.drover.agent.vm;

import dev.drover.agent.work.LogFile;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A VM's one serial log, which each of its attempts adds to, as the reader of one attempt sees it. */
record VmLog(
        ConsoleLogs logs,
        Machines machines,
        Attempt attempt,
        @Nullable String datastore) implements LogFile {
    static VmLog of(ConsoleLogs logs, Machines machines, Attempt attempt) throws IOException {
        String id = attempt.workload().id();
        Optional<VmRecord> known = machines.record(id);
        String datastore = known.map(record -> record.disks().datastore()).orElse(null);
        if (known.isEmpty() && logs.find(id, null).isEmpty()) {
            throw new IOException(
                    "This host has no console log of VM " + id + ": it never booted here, or was deleted.");
        }
        return new VmLog(logs, machines, attempt, datastore);
    }

    @Override
    public Optional<FileChannel> open() throws IOException {
        try {
            Optional<Path> file = logs.find(id(), datastore);
            return file.isEmpty() ? Optional.empty() : Optional.of(FileChannel.open(file.get()));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    @Override
    public Optional<Path> kept() throws IOException {
        return logs.find(id(), datastore);
    }

    @Override
    public boolean complete() {
        return machines.record(id())
                .map(record -> record.over() && record.attempt().number() >= attempt.number())
                .orElse(true);
    }

    private String id() {
        return attempt.workload().id();
    }
}
