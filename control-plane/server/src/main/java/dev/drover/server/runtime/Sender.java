package dev.drover.server.runtime;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;
import org.apache.pekko.actor.typed.ActorRef;

/** Sends without waiting, and with no promise that anything arrives. */
public interface Sender {
    void tell(Address to, Message message);

    default void send(Mail mail) {
        tell(mail.to(), new Message.Envelope(mail.command(), null, null));
    }

    default void send(Mail mail, ActorRef<Message> receiptTo, long number) {
        tell(mail.to(), new Message.Envelope(mail.command(), null, new Message.ReceiptRequest(receiptTo, number)));
    }
}
