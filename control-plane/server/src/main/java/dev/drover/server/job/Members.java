package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobState;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where an array's members stand. Only those at the front of the line, those that were changed one by one, and those with an
 * actor that has not ended, are held one by one, so its size does not grow with the array's.
 *
 * @param unadmitted how many the scheduler has yet to hear of
 * @param next every index below it has been admitted
 * @param struck indices from {@code next} on that left the line before their turn
 * @param waiting admitted, and without an actor: the array speaks for them
 * @param apart without an actor, and {@code held} or {@code queued} by their own, whatever the array is
 * @param enrolled those that were offered a slot, and so became jobs
 */
public record Members(
        int unadmitted,
        int next,
        NavigableSet<Integer> struck,
        NavigableSet<Integer> waiting,
        NavigableMap<Integer, JobState> apart,
        NavigableMap<Integer, Member> enrolled,
        NavigableMap<JobState, Integer> ended) {
    public record Member(JobState state, int ticket, boolean cancelled) {}

    public Members {
        struck = Collections.unmodifiableNavigableSet(struck);
        waiting = Collections.unmodifiableNavigableSet(waiting);
        apart = Collections.unmodifiableNavigableMap(apart);
        enrolled = Collections.unmodifiableNavigableMap(enrolled);
        ended = Collections.unmodifiableNavigableMap(ended);
    }

    static Members of(ArrayIndices indices) {
        return new Members(
                indices.size(), 0, new TreeSet<>(), new TreeSet<>(), new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
    }

    boolean isUnadmitted(int index) {
        return unadmitted > 0 && index >= next && !struck.contains(index);
    }

    boolean hasEnded(int index) {
        return !isUnadmitted(index)
                && !waiting.contains(index)
                && !apart.containsKey(index)
                && !enrolled.containsKey(index);
    }

    /** Those with an actor that wait again, as for a retry. */
    int backInLine() {
        int count = 0;
        for (Member member : enrolled.values()) {
            count += member.state() == JobState.QUEUED ? 1 : 0;
        }
        return count;
    }

    /** Those that were released one by one. */
    List<Integer> freed() {
        return apart.entrySet().stream()
                .filter(member -> member.getValue() == JobState.QUEUED)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Those that have no actor and have not ended. */
    @Nullable
    String unplaced(ArrayIndices indices) {
        String text = indices.describe(
                Stream.concat(waiting.stream(), apart.keySet().stream()).toList(),
                unadmitted == 0 ? indices.highest() + 1 : next,
                struck);
        return text.isEmpty() ? null : text;
    }

    boolean allEnded() {
        return unadmitted == 0 && waiting.isEmpty() && apart.isEmpty() && enrolled.isEmpty();
    }

    /** The indices are the next ones in turn, ascending. */
    Members admit(List<Integer> indices) {
        NavigableSet<Integer> more = new TreeSet<>(waiting);
        more.addAll(indices);
        int after = indices.get(indices.size() - 1) + 1;
        return new Members(
                unadmitted - indices.size(),
                after,
                new TreeSet<>(struck.tailSet(after, true)),
                more,
                apart,
                enrolled,
                ended);
    }

    Members enrol(int index, int ticket) {
        return outOfLine(index).with(index, new Member(JobState.STARTING, ticket, false));
    }

    Members setApart(int index, JobState state) {
        NavigableMap<Integer, JobState> more = new TreeMap<>(apart);
        more.put(index, state);
        return outOfLine(index).withApart(more);
    }

    /** A hold or a release of the whole array reaches those that stand apart too. */
    Members allApart(JobState state) {
        NavigableMap<Integer, JobState> all = new TreeMap<>(apart);
        all.replaceAll((index, was) -> state);
        return withApart(all);
    }

    /** One that has no actor ends here and now. */
    Members cancel(int index) {
        Member member = enrolled.get(index);
        return member != null
                ? with(index, new Member(member.state(), member.ticket(), true))
                : outOfLine(index).ending(enrolled, JobState.CANCELLED);
    }

    Members cancelAll() {
        NavigableMap<Integer, Member> marked = new TreeMap<>(enrolled);
        marked.replaceAll((index, member) -> new Member(member.state(), member.ticket(), true));
        return new Members(
                0,
                next,
                new TreeSet<>(),
                new TreeSet<>(),
                new TreeMap<>(),
                marked,
                endedPlus(JobState.CANCELLED, unadmitted + waiting.size() + apart.size()));
    }

    Members change(int index, JobState state) {
        if (!state.isFinal()) {
            Member was = requireNonNull(enrolled.get(index));
            return with(index, new Member(state, was.ticket(), was.cancelled()));
        }
        NavigableMap<Integer, Member> rest = new TreeMap<>(enrolled);
        rest.remove(index);
        return ending(rest, state);
    }

    Map<JobState, Integer> counts(JobState ofThoseInLine) {
        Map<JobState, Integer> counts = endedPlus(ofThoseInLine, unadmitted + waiting.size());
        apart.values().forEach(state -> counts.merge(state, 1, Integer::sum));
        enrolled.values().forEach(member -> counts.merge(member.state(), 1, Integer::sum));
        return counts;
    }

    /** Takes a member that has no actor from wherever it stands. */
    private Members outOfLine(int index) {
        if (apart.containsKey(index)) {
            NavigableMap<Integer, JobState> rest = new TreeMap<>(apart);
            rest.remove(index);
            return withApart(rest);
        } else if (waiting.contains(index)) {
            NavigableSet<Integer> rest = new TreeSet<>(waiting);
            rest.remove(index);
            return new Members(unadmitted, next, struck, rest, apart, enrolled, ended);
        }
        NavigableSet<Integer> more = new TreeSet<>(struck);
        more.add(index);
        return new Members(unadmitted - 1, next, more, waiting, apart, enrolled, ended);
    }

    private Members withApart(NavigableMap<Integer, JobState> changed) {
        return new Members(unadmitted, next, struck, waiting, changed, enrolled, ended);
    }

    private Members with(int index, Member member) {
        NavigableMap<Integer, Member> changed = new TreeMap<>(enrolled);
        changed.put(index, member);
        return new Members(unadmitted, next, struck, waiting, apart, changed, ended);
    }

    private Members ending(NavigableMap<Integer, Member> rest, JobState state) {
        return new Members(unadmitted, next, struck, waiting, apart, rest, endedPlus(state, 1));
    }

    private NavigableMap<JobState, Integer> endedPlus(JobState state, int more) {
        NavigableMap<JobState, Integer> sum = new TreeMap<>(ended);
        if (more > 0) {
            sum.merge(state, more, Integer::sum);
        }
        return sum;
    }
}
