package dev.drover.server.runtime;

import dev.drover.server.entity.Mail;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Sends a burst of commands by degrees, each as the receipt of an earlier one comes. The burst then waits here, and not
 * in front of users' reads. It belongs to one actor, which passes on its receipts and calls {@link #tick} each second.
 */
public final class SendWindow {
    private static final int MOST_WAITING = 1_000_000;
    private static final long MOST_BYTES = 16 << 20;
    private static final int PATIENCE_TICKS = 3;

    /** Shared, since one actor may have several windows. */
    private static final AtomicLong RECEIPTS = new AtomicLong();

    private final Sender router;
    private final ActorRef<Message> owner;
    private final int size;
    private final Map<Object, Item> waiting = new LinkedHashMap<>();
    private final Map<Long, Sent> inFlight = new LinkedHashMap<>();
    private long bytesInFlight;
    private long ticks;

    /**
     * One message to send.
     *
     * @param key it takes the place of a waiting one with the same
     * @param bytes what its receiver takes to recover, if that is known
     * @param received called when its receipt comes
     * @param retried whether it is sent again if none comes; otherwise its sender must see to that
     */
    public record Item(Object key, Mail mail, long bytes, Runnable received, boolean retried) {}

    private record Sent(Item item, long tick) {}

    public SendWindow(Sender router, ActorRef<Message> owner, int size) {
        this.router = router;
        this.owner = owner;
        this.size = size;
    }

    public void add(Item item) {
        if (waiting.size() < MOST_WAITING) {
            waiting.put(item.key(), item);
        }
        sendMore();
    }

    public void received(long number) {
        Sent sent = inFlight.remove(number);
        if (sent != null) {
            bytesInFlight -= sent.item().bytes();
            sent.item().received().run();
            sendMore();
        }
    }

    public void tick() {
        ticks++;
        inFlight.values().removeIf(sent -> {
            boolean overdue = ticks - sent.tick() > PATIENCE_TICKS;
            if (overdue) {
                bytesInFlight -= sent.item().bytes();
                if (sent.item().retried()) {
                    waiting.putIfAbsent(sent.item().key(), sent.item());
                }
            }
            return overdue;
        });
        sendMore();
    }

    public boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    private void sendMore() {
        for (Iterator<Item> next = waiting.values().iterator();
                next.hasNext() && inFlight.size() < size && bytesInFlight < MOST_BYTES;
                next.remove()) {
            Item item = next.next();
            long number = RECEIPTS.incrementAndGet();
            inFlight.put(number, new Sent(item, ticks));
            bytesInFlight += item.bytes();
            router.send(item.mail(), owner, number);
        }
    }
}
