package dev.drover.agent.work;

import java.io.IOException;

/** A failure that is the host's doing, and none of the VM's. */
public final class HostFault extends IOException {
    private static final long serialVersionUID = 1;

    private final String summary;

    /** The summary is for anyone to read, so it names no path. */
    public HostFault(String summary, String words) {
        super(words);
        this.summary = summary;
    }

    String summary() {
        return summary;
    }
}
