package dev.drover.server.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.ArrayIndices;
import dev.drover.protocol.api.JobState;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Where an array's members stand. Only those that are admitted and have not ended are held one by one, so its size
 * does not grow with the array's.
 *
 * @param unadmitted how many have no actor yet
 * @param next every index below it is admitted
 * @param early indices from {@code next} on that were admitted out of turn, to be cancelled
 */
public record Members(
        int unadmitted,
        int next,
        SortedSet<Integer> early,
        SortedMap<Integer, Member> live,
        SortedMap<JobState, Integer> ended) {

    public record Member(JobState state, boolean cancelled) {}

    public Members {
        early = Collections.unmodifiableSortedSet(early);
        live = Collections.unmodifiableSortedMap(live);
        ended = Collections.unmodifiableSortedMap(ended);
    }

    static Members of(ArrayIndices indices) {
        return new Members(indices.size(), 0, new TreeSet<>(), new TreeMap<>(), new TreeMap<>());
    }

    boolean isAdmitted(int index) {
        return index < next || early.contains(index);
    }

    long countLive(JobState state) {
        return live.values().stream().filter(member -> member.state() == state).count();
    }

    /** @param indices the next ones in turn, ascending */
    Members admit(List<Integer> indices) {
        SortedMap<Integer, Member> more = new TreeMap<>(live);
        indices.forEach(index -> more.put(index, new Member(JobState.QUEUED, false)));
        int after = indices.get(indices.size() - 1) + 1;
        return new Members(unadmitted - indices.size(), after, new TreeSet<>(early.tailSet(after)), more, ended);
    }

    Members cancel(int index) {
        SortedMap<Integer, Member> marked = new TreeMap<>(live);
        Member member = live.get(index);
        marked.put(index, new Member(member == null ? JobState.QUEUED : member.state(), true));
        if (member != null) {
            return new Members(unadmitted, next, early, marked, ended);
        }
        SortedSet<Integer> more = new TreeSet<>(early);
        more.add(index);
        return new Members(unadmitted - 1, next, more, marked, ended);
    }

    Members change(int index, JobState state) {
        SortedMap<Integer, Member> stillLive = new TreeMap<>(live);
        Member member = requireNonNull(stillLive.remove(index));
        if (state.isFinal()) {
            return new Members(unadmitted, next, early, stillLive, plus(ended, state, 1));
        }
        stillLive.put(index, new Member(state, member.cancelled()));
        return new Members(unadmitted, next, early, stillLive, ended);
    }

    SortedMap<JobState, Integer> counts(JobState ofUnadmitted) {
        SortedMap<JobState, Integer> counts = plus(ended, ofUnadmitted, unadmitted);
        live.values().forEach(member -> counts.merge(member.state(), 1, Integer::sum));
        return counts;
    }

    private static SortedMap<JobState, Integer> plus(SortedMap<JobState, Integer> counts, JobState state, int more) {
        SortedMap<JobState, Integer> sum = new TreeMap<>(counts);
        if (more > 0) {
            sum.merge(state, more, Integer::sum);
        }
        return sum;
    }
}
