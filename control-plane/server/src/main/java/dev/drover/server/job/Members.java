package dev.drover.server.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.drover.protocol.api.job.ArrayIndices;
import dev.drover.protocol.api.job.JobState;
import io.soabase.recordbuilder.core.RecordBuilder;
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
 * @param again those that have failed, and wait for their turn to run again
 * @param round how often members have been asked to run again
 */
@RecordBuilder
public record Members(
        int unadmitted,
        int next,
        NavigableSet<Integer> struck,
        NavigableSet<Integer> waiting,
        NavigableMap<Integer, JobState> apart,
        NavigableMap<Integer, Member> enrolled,
        NavigableMap<JobState, Integer> ended,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) NavigableSet<Integer> again,
        @Nullable Integer round) {
    /** One that is being run again has a round, and is {@code failed} until it says that it has heard. */
    public record Member(
            JobState state,
            int ticket,
            boolean cancelled,
            @Nullable Integer round) {
        Member with(JobState next, boolean cancel) {
            return new Member(next, ticket, cancelled || cancel, round);
        }

        boolean hasYetToHear() {
            return cancelled || state.isFinal();
        }
    }

    public Members {
        struck = Collections.unmodifiableNavigableSet(struck);
        waiting = Collections.unmodifiableNavigableSet(waiting);
        apart = Collections.unmodifiableNavigableMap(apart);
        enrolled = Collections.unmodifiableNavigableMap(enrolled);
        ended = Collections.unmodifiableNavigableMap(ended);
        again = Collections.unmodifiableNavigableSet(requireNonNullElse(again, Collections.emptyNavigableSet()));
    }

    static Members of(ArrayIndices indices) {
        return new Members(
                indices.size(),
                0,
                new TreeSet<>(),
                new TreeSet<>(),
                new TreeMap<>(),
                new TreeMap<>(),
                new TreeMap<>(),
                new TreeSet<>(),
                null);
    }

    boolean isUnadmitted(int index) {
        return unadmitted > 0 && index >= next && !struck.contains(index);
    }

    boolean hasEnded(int index) {
        return !isUnadmitted(index)
                && !waiting.contains(index)
                && !apart.containsKey(index)
                && !enrolled.containsKey(index)
                && !again.contains(index);
    }

    /** Those with an actor that wait again, as for a retry. */
    int backInLine() {
        int count = 0;
        for (Member member : enrolled.values()) {
            count += member.state() == JobState.QUEUED || member.state().isFinal() ? 1 : 0;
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
        return unadmitted == 0 && waiting.isEmpty() && apart.isEmpty() && enrolled.isEmpty() && again.isEmpty();
    }

    /** The indices are the next ones in turn, ascending. */
    Members admit(List<Integer> indices) {
        NavigableSet<Integer> more = new TreeSet<>(waiting);
        more.addAll(indices);
        int after = indices.get(indices.size() - 1) + 1;
        return MembersBuilder.builder(this)
                .unadmitted(unadmitted - indices.size())
                .next(after)
                .struck(new TreeSet<>(struck.tailSet(after, true)))
                .waiting(more)
                .build();
    }

    Members enrol(int index, int ticket) {
        return outOfLine(index)
                .with(
                        index,
                        again.contains(index)
                                ? new Member(JobState.FAILED, ticket, false, round)
                                : new Member(JobState.STARTING, ticket, false, null));
    }

    /** The indices are of members that have failed. */
    Members rerun(List<Integer> indices) {
        NavigableSet<Integer> more = new TreeSet<>(again);
        more.addAll(indices);
        return MembersBuilder.builder(this)
                .again(more)
                .round(requireNonNullElse(round, 0) + 1)
                .ended(endedPlus(JobState.FAILED, -indices.size()))
                .build();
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
                ? with(index, member.with(member.state(), true))
                : outOfLine(index).ending(enrolled, JobState.CANCELLED);
    }

    Members cancelAll() {
        NavigableMap<Integer, Member> marked = new TreeMap<>(enrolled);
        marked.replaceAll((index, member) -> member.with(member.state(), true));
        return MembersBuilder.builder(this)
                .unadmitted(0)
                .struck(new TreeSet<>())
                .waiting(new TreeSet<>())
                .apart(new TreeMap<>())
                .enrolled(marked)
                .ended(endedPlus(JobState.CANCELLED, unadmitted + waiting.size() + apart.size()))
                .build()
                .notAgain();
    }

    /** Those that were to run again stay as they ended. */
    private Members notAgain() {
        return MembersBuilder.builder(this)
                .again(new TreeSet<>())
                .ended(endedPlus(JobState.FAILED, again.size()))
                .build();
    }

    Members change(int index, JobState state) {
        if (!state.isFinal()) {
            Member was = requireNonNull(enrolled.get(index));
            return with(index, was.with(state, false));
        }
        NavigableMap<Integer, Member> rest = new TreeMap<>(enrolled);
        rest.remove(index);
        return ending(rest, state);
    }

    Map<JobState, Integer> counts(JobState ofThoseInLine) {
        Map<JobState, Integer> counts = endedPlus(ofThoseInLine, unadmitted + waiting.size() + again.size());
        apart.values().forEach(state -> counts.merge(state, 1, Integer::sum));
        enrolled.values()
                .forEach(member ->
                        counts.merge(member.state().isFinal() ? JobState.QUEUED : member.state(), 1, Integer::sum));
        return counts;
    }

    /** Takes a member that has no actor from wherever it stands. */
    private Members outOfLine(int index) {
        if (again.contains(index)) {
            NavigableSet<Integer> rest = new TreeSet<>(again);
            rest.remove(index);
            return MembersBuilder.builder(this).again(rest).build();
        } else if (apart.containsKey(index)) {
            NavigableMap<Integer, JobState> rest = new TreeMap<>(apart);
            rest.remove(index);
            return withApart(rest);
        } else if (waiting.contains(index)) {
            NavigableSet<Integer> rest = new TreeSet<>(waiting);
            rest.remove(index);
            return MembersBuilder.builder(this).waiting(rest).build();
        }
        NavigableSet<Integer> more = new TreeSet<>(struck);
        more.add(index);
        return MembersBuilder.builder(this)
                .unadmitted(unadmitted - 1)
                .struck(more)
                .build();
    }

    private Members withApart(NavigableMap<Integer, JobState> changed) {
        return MembersBuilder.builder(this).apart(changed).build();
    }

    private Members with(int index, Member member) {
        NavigableMap<Integer, Member> changed = new TreeMap<>(enrolled);
        changed.put(index, member);
        return MembersBuilder.builder(this).enrolled(changed).build();
    }

    private Members ending(NavigableMap<Integer, Member> rest, JobState state) {
        return MembersBuilder.builder(this)
                .enrolled(rest)
                .ended(endedPlus(state, 1))
                .build();
    }

    private NavigableMap<JobState, Integer> endedPlus(JobState state, int more) {
        NavigableMap<JobState, Integer> sum = new TreeMap<>(ended);
        sum.merge(state, more, Integer::sum);
        sum.remove(state, 0);
        return sum;
    }
}
