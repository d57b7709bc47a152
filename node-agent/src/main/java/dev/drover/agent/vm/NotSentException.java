package dev.drover.agent.vm;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** libvirt did not answer before it was asked to start a domain, so it is certain that no guest will run. */
final class NotSentException extends IOException {
    private static final long serialVersionUID = 1;

    NotSentException(@Nullable IOException cause) {
        super("libvirt does not answer", cause);
    }
}
