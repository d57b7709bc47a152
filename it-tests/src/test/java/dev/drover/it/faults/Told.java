package dev.drover.it.faults;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What clients asked for and what they were told, by the name that they gave each job and VM. A call that failed promised
 * nothing, but may have taken effect.
 *
 * @param cancels each with the job's id if the cancel was acknowledged
 * @param deleted when each VM was first shown as deleted
 */
public record Told(
        Map<String, Errand> errands,
        Map<String, Call> submits,
        Map<String, Call> cancels,
        Map<String, Call> creates,
        Map<String, Call> deleted,
        List<Refusal> refusals) {

    /** The id is null if it was not acknowledged. */
    public record Call(Span span, String id) {}

    /**
     * An answer that is neither a success nor "try again".
     *
     * @param reliedOn when the request's subject was made, if the answer says that there is none; otherwise null
     */
    public record Refusal(String words, Span reliedOn) {}

    public Told() {
        this(
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new CopyOnWriteArrayList<>());
    }
}
