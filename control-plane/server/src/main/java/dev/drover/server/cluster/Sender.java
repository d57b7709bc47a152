package dev.drover.server.cluster;

import dev.drover.server.entity.Address;
import dev.drover.server.entity.Mail;

/** Sends without waiting, and with no promise that anything arrives. */
public interface Sender {
    void tell(Address to, Message message);

    default void send(Mail mail) {
        tell(mail.to(), new Message.Letter(mail.command(), null, null));
    }
}
