package dev.drover.server.notice;

import dev.drover.persistence.notice.Delivery;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.server.entity.State;
import java.util.List;

/** A way to send notices. */
interface Channel {
    String name();

    NoticeQueue.Rate rate();

    /** Who gets this notice. Each is sent a copy of their own, so that one bad address fails no other. */
    List<String> recipients(State about, String event);

    /** Blocks, until it is interrupted at the latest. It throws if the channel is down. */
    Delivery send(String recipient, String json) throws Exception;
}
