package dev.drover.protocol.api;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The indices of an array's members, written like {@code 1-9:2,20}. An index named twice counts once. */
public final class ArrayIndices {
    public static final int MOST_MEMBERS = 1_000_000;

    private static final int HIGHEST_INDEX = 10_000_000;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::(\\d{1,9}))?)?");

    private final String text;
    private final BitSet indices;

    private ArrayIndices(String text, BitSet indices) {
        this.text = text;
        this.indices = indices;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static ArrayIndices parse(String text) {
        BitSet indices = new BitSet();
        long named = 0;
        for (String part : text.split(",", -1)) {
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
            named += (last - first) / step + 1;
            Checks.require(
                    named <= MOST_MEMBERS,
                    "The array has over " + MOST_MEMBERS + " members.",
                    "Split it into several.");
            if (step == 1) {
                indices.set(first, last + 1);
            } else {
                for (int index = first; index <= last; index += step) {
                    indices.set(index);
                }
            }
        }
        return new ArrayIndices(text, indices);
    }

    public int size() {
        return indices.cardinality();
    }

    public boolean contains(int index) {
        return indices.get(index);
    }

    /** The indices that are at least {@code index}, ascending. */
    public IntStream from(int index) {
        return IntStream.iterate(indices.nextSetBit(index), next -> next >= 0, next -> indices.nextSetBit(next + 1));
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
