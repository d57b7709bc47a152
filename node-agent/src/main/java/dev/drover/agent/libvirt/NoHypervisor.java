package dev.drover.agent.libvirt;

import dev.drover.agent.load.ProcessStat;
import dev.drover.agent.migration.TargetDescription;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Stands in on a host that runs no VMs. It cannot tell what became of a guest that an earlier agent started. */
public record NoHypervisor(String whyUnusable) implements Hypervisor {
    @Override
    public void listen(Listener listener) {}

    @Override
    public String daemon() {
        return Hypervisors.OFF;
    }

    @Override
    public boolean isSilent() {
        return false;
    }

    @Override
    public State state(String domain) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public List<ProcessStat.Id> processes(String domain) {
        return List.of();
    }

    @Override
    public void start(String domain, String xml, boolean paused) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void pressPowerButton(String domain) {}

    @Override
    public void setPaused(String domain, boolean paused) {}

    @Override
    public void remove(String domain) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void shutDown() {}

    @Override
    public void close() {}

    @Override
    public void define(String domain, String xml) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public Optional<String> objection(String xml) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public Models models(boolean kvm) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public RunningGuest guest(String domain) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void takeSnapshot(String domain, String name, boolean withVolumes) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void deleteSnapshot(String domain, String name) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public Endpoint endpoint() throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void migrate(String domain, String uri, TargetDescription target, boolean unsafe, List<String> disks)
            throws IOException {
        throw new IOException(whyUnusable);
    }
}
