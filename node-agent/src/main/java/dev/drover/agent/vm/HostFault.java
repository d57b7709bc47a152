package dev.drover.agent.vm;

import java.io.IOException;

/** A failure that is the host's doing, and none of the VM's. */
final class HostFault extends IOException {
    private static final long serialVersionUID = 1;

    private final String summary;

    /** @param summary for anyone to read, so it names no path */
    HostFault(String summary, String words) {
        super(words);
        this.summary = summary;
    }

    String summary() {
        return summary;
    }
}
