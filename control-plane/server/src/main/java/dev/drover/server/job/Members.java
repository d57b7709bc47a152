package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.ArrayIndices;
import dev.drover.protocol.api.JobState;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Where an array's members stand. Only those at the front of the line, and those with an actor that has not ended, are
 * held one by one, so its size does not grow with the array's.
 *
 * @param unadmitted how many the scheduler has yet to hear of
 * @param next every index below it has been admitted
 * @param struck indices from {@code next} on that were cancelled before their turn
 * @param waiting admitted, and without an actor: the array speaks for them
 * @param enrolled those that were offered a slot, and so became jobs
 */
public record Members(
        int unadmitted,
        int next,
        NavigableSet<Integer> struck,
        NavigableSet<Integer> waiting,
        NavigableMap<Integer, Member> enrolled,
        NavigableMap<JobState, Integer> ended) {

    public record Member(JobState state, int ticket, boolean cancelled) {}

    public Members {
        struck = Collections.unmodifiableNavigableSet(struck);
        waiting = Collections.unmodifiableNavigableSet(waiting);
        enrolled = Collections.unmodifiableNavigableMap(enrolled);
        ended = Collections.unmodifiableNavigableMap(ended);
    }

    static Members of(ArrayIndices indices) {
        return new Members(indices.size(), 0, new TreeSet<>(), new TreeSet<>(), new TreeMap<>(), new TreeMap<>());
    }

    boolean isUnadmitted(int index) {
        return unadmitted > 0 && index >= next && !struck.contains(index);
    }

    boolean hasEnded(int index) {
        return !isUnadmitted(index) && !waiting.contains(index) && !enrolled.containsKey(index);
    }

    /** Those with an actor that wait again, as for a retry. */
    int backInLine() {
        return (int) enrolled.values().stream()
                .filter(member -> member.state() == JobState.QUEUED)
                .count();
    }

    boolean allEnded() {
        return unadmitted == 0 && waiting.isEmpty() && enrolled.isEmpty();
    }

    /** The indices are the next ones in turn, ascending. */
    Members admit(List<Integer> indices) {
        NavigableSet<Integer> more = new TreeSet<>(waiting);
        more.addAll(indices);
        int after = indices.get(indices.size() - 1) + 1;
        return new Members(
                unadmitted - indices.size(), after, new TreeSet<>(struck.tailSet(after, true)), more, enrolled, ended);
    }

    Members enrol(int index, int ticket) {
        return new Members(
                unadmitted,
                next,
                struck,
                without(waiting, index),
                with(index, new Member(JobState.STARTING, ticket, false)),
                ended);
    }

    /** One that has no actor ends here and now. */
    Members cancel(int index) {
        Member member = enrolled.get(index);
        if (member != null) {
            return new Members(
                    unadmitted,
                    next,
                    struck,
                    waiting,
                    with(index, new Member(member.state(), member.ticket(), true)),
                    ended);
        }
        if (waiting.contains(index)) {
            return new Members(
                    unadmitted, next, struck, without(waiting, index), enrolled, endedPlus(JobState.CANCELLED, 1));
        }
        NavigableSet<Integer> more = new TreeSet<>(struck);
        more.add(index);
        return new Members(unadmitted - 1, next, more, waiting, enrolled, endedPlus(JobState.CANCELLED, 1));
    }

    Members cancelAll() {
        NavigableMap<Integer, Member> marked = new TreeMap<>(enrolled);
        marked.replaceAll((index, member) -> new Member(member.state(), member.ticket(), true));
        return new Members(
                0,
                next,
                new TreeSet<>(),
                new TreeSet<>(),
                marked,
                endedPlus(JobState.CANCELLED, unadmitted + waiting.size()));
    }

    Members change(int index, JobState state) {
        if (!state.isFinal()) {
            Member was = requireNonNull(enrolled.get(index));
            return new Members(
                    unadmitted,
                    next,
                    struck,
                    waiting,
                    with(index, new Member(state, was.ticket(), was.cancelled())),
                    ended);
        }
        NavigableMap<Integer, Member> rest = new TreeMap<>(enrolled);
        rest.remove(index);
        return new Members(unadmitted, next, struck, waiting, rest, endedPlus(state, 1));
    }

    Map<JobState, Integer> counts(JobState ofThoseWithoutActors) {
        Map<JobState, Integer> counts = endedPlus(ofThoseWithoutActors, unadmitted + waiting.size());
        enrolled.values().forEach(member -> counts.merge(member.state(), 1, Integer::sum));
        return counts;
    }

    private NavigableMap<Integer, Member> with(int index, Member member) {
        NavigableMap<Integer, Member> changed = new TreeMap<>(enrolled);
        changed.put(index, member);
        return changed;
    }

    private static NavigableSet<Integer> without(NavigableSet<Integer> indices, int index) {
        NavigableSet<Integer> rest = new TreeSet<>(indices);
        rest.remove(index);
        return rest;
    }

    private NavigableMap<JobState, Integer> endedPlus(JobState state, int more) {
        NavigableMap<JobState, Integer> sum = new TreeMap<>(ended);
        if (more > 0) {
            sum.merge(state, more, Integer::sum);
        }
        return sum;
    }
}
