package dev.drover.server.runtime;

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
     */
    record Envelope(
            @JsonTypeInfo(use = JsonTypeInfo.Id.NAME) Command command,
            @Nullable ActorRef<Reply> replyTo,
            @Nullable ReceiptRequest receipt)
            implements Message {
        public void giveReceipt() {
            if (receipt != null) {
                receipt.to().tell(new Receipt(receipt.number()));
            }
        }
    }

    record ReceiptRequest(ActorRef<Message> to, long number) {}

    /** The command has been acted on, and any events that it led to are durable. */
    record Receipt(long number) implements Message {}

    record Reply(
            @JsonTypeInfo(use = JsonTypeInfo.Id.NAME) State state,
            @Nullable Refusal refusal) implements Message {}

    /** Its shard is moving, or it has asked to be passivated. */
    record Stop() implements Message {}
}
