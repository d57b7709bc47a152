package dev.drover.protocol.api.job;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.drover.protocol.api.Checks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The indices of an array's members, written like {@code 1-9:2,20}. An index named twice counts once. It is held as
 * ranges, so its memory follows the length of its text, not its highest index.
 */
public final class ArrayIndices {
    public static final int MOST_MEMBERS = 1_000_000;

    private static final int HIGHEST_INDEX = 10_000_000;
    private static final int NONE = Integer.MAX_VALUE;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::(\\d{1,9}))?)?");

    private final String text;
    private final List<Range> ranges;
    private final int size;

    private record Range(int first, int last, int step) {
        static Range parse(String part) {
            Matcher range = RANGE.matcher(part.strip());
            String quoted = "The array indices '" + Checks.shortened(part) + "'";
            Checks.require(range.matches(), quoted + " cannot be read.", "Write them like 1-100, 1-9:2 or 3,5,8.");
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
            Checks.require(
                    first <= last && step > 0,
                    quoted + " do not rise.",
                    "Put the lower index first, with a step of at least 1.");
            Checks.require(last <= HIGHEST_INDEX, quoted + " go too high.", "Stay within " + HIGHEST_INDEX + ".");
            return new Range(first, last, step);
        }

        int size() {
            return (last - first) / step + 1;
        }

        int atLeast(int index) {
            long next = index <= first ? first : index + (long) Math.floorMod(first - index, step);
            return next <= last ? (int) next : NONE;
        }
    }

    private ArrayIndices(String text, List<Range> ranges, int size) {
        this.text = text;
        this.ranges = ranges;
        this.size = size;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static ArrayIndices parse(String text) {
        List<Range> ranges = Arrays.stream(text.split(",", -1))
                .map(Range::parse)
                .sorted(Comparator.comparingInt(Range::first))
                .toList();
        long named = ranges.stream().mapToLong(Range::size).sum();
        Checks.require(
                named <= MOST_MEMBERS, "The array has over " + MOST_MEMBERS + " members.", "Split it into several.");
        boolean apart = IntStream.range(1, ranges.size())
                .allMatch(i -> ranges.get(i - 1).last() < ranges.get(i).first());
        return new ArrayIndices(text, ranges, apart ? (int) named : countDistinct(ranges));
    }

    private static int countDistinct(List<Range> ranges) {
        BitSet indices = new BitSet();
        ranges.forEach(range ->
                IntStream.range(0, range.size()).forEach(i -> indices.set(range.first() + i * range.step())));
        return indices.cardinality();
    }

    public int size() {
        return size;
    }

    /** Each member has a place below this. An index that is named twice takes up two. */
    public int places() {
        return ranges.stream().mapToInt(Range::size).sum();
    }

    public int placeOf(int index) {
        int place = 0;
        for (Range range : ranges) {
            if (range.atLeast(index) == index) {
                return place + (index - range.first()) / range.step();
            }
            place += range.size();
        }
        throw new IllegalArgumentException(index + " is no member's index");
    }

    public OptionalInt indexAt(long place) {
        long left = place;
        for (Range range : ranges) {
            if (left < range.size()) {
                return OptionalInt.of(range.first() + (int) left * range.step());
            }
            left -= range.size();
        }
        return OptionalInt.empty();
    }

    /** As text: the single ones, and those from {@code next} on that are not struck out. Empty for none. */
    public String describe(Collection<Integer> singles, int next, NavigableSet<Integer> struck) {
        List<Range> parts = new ArrayList<>();
        singles.forEach(index -> parts.add(new Range(index, index, 1)));
        for (Range range : ranges) {
            int from = range.atLeast(next);
            for (int gap : struck.subSet(range.first(), true, range.last(), true)) {
                if (gap >= from && range.atLeast(gap) == gap) {
                    parts.add(new Range(from, gap - range.step(), range.step()));
                    from = range.atLeast(gap + 1);
                }
            }
            parts.add(new Range(from, range.first() + (range.size() - 1) * range.step(), range.step()));
        }
        parts.removeIf(part -> part.first() > part.last());
        parts.sort(Comparator.comparingInt(Range::first));
        Deque<Range> joined = new ArrayDeque<>();
        for (Range part : parts) {
            Range last = joined.peekLast();
            boolean joins = last != null && last.step() == 1 && part.step() == 1 && last.last() + 1 == part.first();
            joined.add(joins ? new Range(joined.removeLast().first(), part.last(), 1) : part);
        }
        return joined.stream()
                .map(part -> part.first()
                        + (part.size() == 1 ? "" : "-" + part.last() + (part.step() == 1 ? "" : ":" + part.step())))
                .collect(Collectors.joining(","));
    }

    public int highest() {
        return ranges.stream()
                .mapToInt(range -> range.first() + (range.size() - 1) * range.step())
                .max()
                .orElseThrow();
    }

    public boolean contains(int index) {
        return atLeast(index) == index;
    }

    /** The indices that are at least {@code index}, ascending. */
    public IntStream from(int index) {
        return IntStream.iterate(atLeast(index), next -> next != NONE, next -> atLeast(next + 1));
    }

    private int atLeast(int index) {
        return ranges.stream().mapToInt(range -> range.atLeast(index)).min().orElse(NONE);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ArrayIndices that && text.equals(that.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @JsonValue
    @Override
    public String toString() {
        return text;
    }
}
