package dev.drover.server.job;

import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.PendingMessage;
import java.util.List;
import java.util.stream.Stream;

/** Those who depend on a job or an array, and have yet to hear what they are waiting for. */
public record Watchers(List<Watch.Watcher> all) {
    static final Watchers NONE = new Watchers(List.of());

    /** Any more are not answered until it is time, and so go on asking. */
    private static final int MOST = 1000;

    Decision add(Watch.Watcher watcher, Watch.Stage stage, Event added) {
        if (watcher.isDue(stage) || all.contains(watcher)) {
            return Decision.send(watcher.told(stage));
        }
        return all.size() < MOST ? Decision.record(added).andSend(watcher.told(stage)) : Decision.NOTHING;
    }

    Stream<PendingMessage> pending(Watch.Stage stage) {
        return all.stream()
                .filter(watcher -> watcher.isDue(stage))
                .map(watcher -> PendingMessage.untilDone(watcher.told(stage)));
    }

    Watchers with(Watch.Watcher watcher, boolean watching) {
        return new Watchers(
                watching
                        ? Stream.concat(all.stream(), Stream.of(watcher)).toList()
                        : all.stream().filter(other -> !other.equals(watcher)).toList());
    }
}
