package dev.drover.server.job;

import dev.drover.protocol.Refusal;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Those who depend on a job or an array, and have yet to hear what they are waiting for. */
public record Watchers(List<Watch.Watcher> all) {
    static final Watchers NONE = new Watchers(List.of());

    /** Checked when a dependant is submitted, so that none that was taken is left without an answer. */
    private static final int MOST = 10_000;

    /** Each that is told must recover its whole spec. The next is told as one answers. */
    private static final int TOLD_AT_ONCE = 32;

    /** Other users may take only half of the places, so that they cannot keep the owner out. */
    public void requireRoom(String job, boolean forOwner) {
        if (all.size() >= (forOwner ? MOST : MOST / 2)) {
            throw new Refusal(
                            Refusal.Code.OVER_LIMIT,
                            "Job " + job + " already has " + all.size() + " jobs that wait for it, which is the limit.",
                            "Submit them as one array, or depend on one of the jobs that wait.")
                    .exception();
        }
    }

    Decision add(Watch.Watcher watcher, Watch.Stage stage, Event added) {
        if (watcher.isDue(stage) || all.contains(watcher)) {
            return Decision.send(watcher.told(stage));
        } else if (watcher.member() != null && all.size() >= 2 * MOST) {
            // An array with aftercorr takes many places for one submit. It asks again.
            return Decision.NOTHING;
        }
        return Decision.record(added).andSend(watcher.told(stage));
    }

    Stream<PendingMessage> pending(Watch.Stage stage) {
        return pending(watcher -> watcher.isDue(stage) ? watcher.told(stage) : null);
    }

    /** The news is absent for a watcher who is not yet due any. */
    Stream<PendingMessage> pending(Function<Watch.Watcher, @Nullable Mail> news) {
        return all.stream()
                .flatMap(watcher -> Stream.ofNullable(news.apply(watcher)))
                .limit(TOLD_AT_ONCE)
                .map(PendingMessage::untilDone);
    }

    Watchers with(Watch.Watcher watcher, boolean watching) {
        return new Watchers(
                watching
                        ? Stream.concat(all.stream(), Stream.of(watcher)).toList()
                        : all.stream().filter(other -> !other.equals(watcher)).toList());
    }
}
