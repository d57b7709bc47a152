package dev.drover.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostListTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        n1                    | n1
        n1 n2 n3 m7 n05 n06   | n[1-3],m7,n[05-06]
        n9 n10 n12            | n[9-10,12]
        n09 n10 n1 n          | n[09-10,1],n
        a b.example           | a,b.example
        """)
    void isWrittenAsSlurmWritesIt(String hosts, String list) {
        assertThat(HostList.compress(List.of(hosts.split(" ")))).isEqualTo(list);
    }

    @Test
    void anyHostsComeBackInTheirOrder() {
        Random random = new Random(18);
        for (int round = 0; round < 2000; round++) {
            List<String> hosts = Stream.generate(
                            () -> List.of("n", "n0", "r1-n", "7").get(random.nextInt(4))
                                    + (random.nextInt(9) == 0 ? "" : 7 + random.nextInt(5)))
                    .limit(random.nextInt(9))
                    .toList();
            assertThat(HostList.expand(HostList.compress(hosts))).isEqualTo(hosts);
        }
    }

    @Test
    void damagedListsAreReadOrRefused() {
        List<String> pieces = List.of("n", "[", "]", ",", "-", "1", "09", "99999999999", "[1-99999]", " ");
        Random random = new Random(18);
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            String list = random.ints(random.nextInt(7), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            try {
                assertThat(HostList.expand(list).size()).isLessThanOrEqualTo(HostList.MOST_HOSTS);
            } catch (RefusedException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(200, 800);
    }
}
