package dev.drover.protocol.api.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ArrayPlacesTest {
    @Test
    void eachMemberHasAPlaceAndWhatIsLeftIsDescribed() {
        Random random = new Random(18);
        for (int round = 0; round < 1000; round++) {
            ArrayIndices indices = ArrayIndices.parse(random.ints(1 + random.nextInt(3), 0, 30)
                    .mapToObj(first -> first + "-" + (first + random.nextInt(12)) + ":" + (1 + random.nextInt(3)))
                    .collect(Collectors.joining(",")));
            indices.from(0)
                    .forEach(index ->
                            assertThat(indices.indexAt(indices.placeOf(index))).hasValue(index));
            assertThat(indices.indexAt(indices.places())).isEmpty();

            int next = random.nextInt(30);
            NavigableSet<Integer> struck = random.ints(4, 0, 40).boxed().collect(Collectors.toCollection(TreeSet::new));
            String left = indices.describe(List.of(), next, struck);
            assertThat(
                            left.isEmpty()
                                    ? new int[0]
                                    : ArrayIndices.parse(left).from(0).toArray())
                    .containsExactly(indices.from(next)
                            .filter(index -> !struck.contains(index))
                            .toArray());
        }
        assertThat(ArrayIndices.parse("1-9").describe(List.of(2, 3), 4, new TreeSet<>(List.of(8))))
                .isEqualTo("2-7,9");
    }
}
