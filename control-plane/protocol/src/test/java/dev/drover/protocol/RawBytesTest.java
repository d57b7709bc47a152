package dev.drover.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RawBytesTest {
    @Test
    void textStaysAsItIs() {
        assertThat(RawBytes.decode("Zoë 東京 \ud83d\ude00".getBytes(UTF_8))).isEqualTo("Zoë 東京 \ud83d\ude00");
    }

    @Test
    void anyBytesComeBackAsTheyWereAfterJson() {
        List<byte[]> pieces = Stream.of(
                        "41", "e9", "c3a9", "c3", "ff", "f48fbba9", "f48f", "eda080", "e69db1", "80", "0a")
                .map(HexFormat.of()::parseHex)
                .toList();
        Random random = new Random(18);
        for (int round = 0; round < 3000; round++) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            random.ints(random.nextInt(8), 0, pieces.size()).forEach(piece -> bytes.writeBytes(pieces.get(piece)));
            String sent = new String(Json.bytes(RawBytes.decode(bytes.toByteArray())), UTF_8);
            assertThat(RawBytes.encode(Json.read(sent, String.class))).isEqualTo(bytes.toByteArray());
        }
    }
}
