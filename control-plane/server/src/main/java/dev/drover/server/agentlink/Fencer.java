package dev.drover.server.agentlink;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import dev.drover.server.host.HostCommand;
import dev.drover.server.runtime.Sender;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Powers off a down host that has work, by the site's command, so that the work may go elsewhere. */
public final class Fencer {
    private static final Logger LOG = LoggerFactory.getLogger(Fencer.class);

    private final @Nullable SiteCommand command;
    private final HostTasks tasks = new HostTasks("fencer");

    /** With no command, it does nothing. */
    public Fencer(@Nullable String command) {
        this.command = command == null ? null : new SiteCommand("--fence-command", command);
    }

    /** A host may come back while its turn waits behind others, so that is asked at the last moment. */
    void fence(String host, long epoch, BooleanSupplier stillSilent, Sender router) {
        SiteCommand powerOff = command;
        if (powerOff == null) {
            return;
        }
        tasks.start(
                host,
                () -> {
                    if (stillSilent.getAsBoolean()) {
                        LOG.warn("Host {} is down and has work, so it is being fenced", host);
                        powerOff.run(host);
                        router.send(new Mail(Address.host(host), new HostCommand.Fenced(epoch, null)));
                    }
                },
                failure -> {
                    LOG.warn("Could not fence host {}: {}", host, failure);
                    router.send(new Mail(Address.host(host), new HostCommand.Fenced(epoch, failure)));
                });
    }
}
