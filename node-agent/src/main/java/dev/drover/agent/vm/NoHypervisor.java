package dev.drover.agent.vm;

import java.io.IOException;

/** Stands in on a host that runs no VMs. It cannot tell what became of a guest that an earlier agent started. */
record NoHypervisor(String whyUnusable) implements Hypervisor {
    @Override
    public void listen(Listener listener) {}

    @Override
    public String daemon() {
        return Hypervisors.OFF;
    }

    @Override
    public State state(String domain) throws IOException {
        throw new IOException(whyUnusable);
    }

    @Override
    public void start(String domain, String xml) throws IOException {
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
}
