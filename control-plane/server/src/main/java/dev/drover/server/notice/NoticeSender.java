package dev.drover.server.notice;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.Database;
import dev.drover.persistence.notice.Delivery;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.protocol.Durations;
import java.net.ConnectException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends one channel's notices, one at each call, and holds no connection to the database meanwhile. */
final class NoticeSender implements Callable<Duration> {
    private static final Logger LOG = LoggerFactory.getLogger(NoticeSender.class);

    /** Well within the lease on the channel. */
    private static final Duration PATIENCE = NoticeQueue.LEASE.dividedBy(2);

    private final Database database;
    private final long server;
    private final Channel channel;

    /** Kept while the database is away, so that the notice is not sent again. */
    private @Nullable Try unsettled;

    private boolean down;

    private record Try(NoticeQueue.Taken taken, Delivery delivery) {}

    NoticeSender(Database database, long server, Channel channel) {
        this.database = database;
        this.server = server;
        this.channel = channel;
    }

    /** Returns how long it is until there may be more to send. */
    @Override
    public Duration call() throws InterruptedException, ExecutionException {
        Try last = unsettled;
        NoticeQueue.Turn turn = database.change(handle -> {
                    NoticeQueue queue = new NoticeQueue(handle, channel.name());
                    if (last != null) {
                        queue.settle(server, last.taken(), last.delivery());
                    }
                    return queue.take(server, channel.rate());
                })
                .get();
        unsettled = null;
        if (turn.taken() != null) {
            Delivery delivery = send(channel, turn.taken().item(), PATIENCE);
            unsettled = new Try(turn.taken(), delivery);
            log(delivery);
        }
        return turn.pause();
    }

    /** The deadline is for the whole exchange, since a peer that drips its answer never trips a socket's timeout. */
    static Delivery send(Channel channel, NoticeQueue.Item item, Duration patience) throws InterruptedException {
        FutureTask<Delivery> sending = new FutureTask<>(() -> channel.send(item.recipient(), item.body()));
        Thread thread = new Thread(sending, channel.name() + "-exchange");
        thread.setDaemon(true);
        thread.start();
        try {
            return sending.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            return new Delivery(Delivery.Result.CHANNEL_DOWN, "it did not answer within " + Durations.format(patience));
        } catch (ExecutionException e) {
            return new Delivery(Delivery.Result.CHANNEL_DOWN, words(requireNonNull(e.getCause())));
        } finally {
            sending.cancel(true);
        }
    }

    /** The JDK's HTTP client gives no message when it cannot connect. */
    private static String words(Throwable failure) {
        if (failure.getMessage() == null) {
            return failure instanceof ConnectException ? "no connection to it could be made" : failure.toString();
        }
        Throwable cause = failure.getCause();
        return cause == null
                        || cause.getMessage() == null
                        || failure.getMessage().contains(cause.getMessage().strip())
                ? failure.getMessage()
                : failure.getMessage() + ": " + cause.getMessage();
    }

    private void log(Delivery delivery) {
        boolean wasDown = down;
        down = delivery.result() == Delivery.Result.CHANNEL_DOWN;
        if (down && !wasDown) {
            LOG.warn(
                    "Notices by {} are not getting through, and will be tried again: {}",
                    channel.name(),
                    delivery.why());
        } else if (wasDown && !down) {
            LOG.info("Notices by {} are getting through again", channel.name());
        }
        if (delivery.result() == Delivery.Result.REFUSED) {
            LOG.warn("Dropped a notice: {}", delivery.why());
        }
    }
}
