package dev.drover.server.cluster;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.protocol.Refusal;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import org.apache.pekko.actor.typed.ActorRef;
import org.jspecify.annotations.Nullable;

/** Anything that an actor is sent. */
public interface Message {

    /**
     * A command, with where its sender wants to hear back.
     *
     * @param replyTo gets the state, once the command's events are durable
     * @param receiptTo is told that the scheduler has the command
     */
    record Letter(
            @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Command command,
            @Nullable ActorRef<Reply> replyTo,
            @Nullable ActorRef<Message> receiptTo)
            implements Message {}

    record Receipt(
            @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Command command) implements Message {}

    record Reply(
            @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) State state,
            @Nullable Refusal refusal) implements Message {}
}
