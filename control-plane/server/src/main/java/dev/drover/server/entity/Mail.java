package dev.drover.server.entity;

import org.jspecify.annotations.Nullable;

/** A command on its way to an actor. */
public record Mail(Address to, Command command) {
    /** Pending messages are looked up at every turn, and a command can hold a whole script. */
    @Override
    public int hashCode() {
        return 31 * to.id().hashCode() + command.subject().hashCode();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Mail mail && to.equals(mail.to) && command.equals(mail.command);
    }
}
