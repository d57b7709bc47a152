package dev.drover.agent.sanlock;

import static dev.drover.agent.sanlock.Storage.MIB;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.api.lockspace.LeaseName;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against bytes that sanlock 3.8.5 wrote. */
class VectorsTest {
    @TempDir
    Path directory;

    @Test
    void theChecksumIsSanlocks() {
        assertThat(Checksum.of("123456789".getBytes(US_ASCII), 0, 9)).isEqualTo(0xE8C7BB34);
    }

    @Test
    void aFormattedFileIsTheToolsToTheByte() throws Exception {
        Storage storage = new Storage(directory).formatted();

        assertThat(storage.sector(0))
                .isEqualTo(sector("0:10202112040003001000000000020000 24:01 56:4c53 168:c074f1b000000100"));
        assertThat(storage.sector(MIB))
                .isEqualTo(sector("0:10201506040006001000000000020000 16:d007 24:d007 56:4c53 104:52 168:5eb18f07"));
        assertThat(storage.sector(MIB + 512)).isEqualTo(sector("0:1120290801000100"));
        assertThat(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(storage.bytes())))
                .isEqualTo("df4f9be8e00c6df2740ff2998e6dec612bef3ed155e83f5e8a9186e64d231cef");
    }

    @Test
    void aJoinAndABallotWriteWhatTheDaemonWrote() throws Exception {
        Storage storage = new Storage(directory).formatted();
        AtomicReference<byte[]> joined = new AtomicReference<>();
        storage.duringNextSleep(() -> joined.set(storage.sector(0)));

        storage.leaseOf(storage.join(1, "alpha")).acquire(false, OptionalLong.empty());

        assertThat(joined.get())
                .isEqualTo(
                        sector(
                                "0:10202112040003001000000000020000 24:01 32:01 40:01 56:4c53 104:616c706861 152:9b02 168:8e5ca75e00000100"));
        assertThat(storage.sector(MIB))
                .isEqualTo(
                        sector(
                                "0:10201506040006001000000000020000 16:d007 24:d007 32:01 40:01 48:01 56:4c53 104:52 152:9d02 168:d9fbad7f 176:01 184:01 192:9d02"));
        assertThat(storage.sector(MIB + 1024)).isEqualTo(sector("0:01 8:01 16:01 24:01 32:9d02 40:01 48:78a68111"));
    }

    @Test
    void aSharersSectorReadsAndWritesAsTheDaemons() {
        byte[] bytes = sector("0:813e 8:813e 16:01 24:01 32:3b04 40:06 48:3f4fcf0601 128:01 136:01");
        Dblock block = new Dblock(16001, 16001, new Owner(1, 1, 1083), 6, true, 1);

        assertThat(Dblock.read(bytes, 0)).contains(block);
        assertThat(block.sector(512)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"512,SMALL_SECTORS", "4096,EIGHT"})
    void oldRecordsHaveNoAlignFlag(int sectorBytes, Layout layout) {
        assertThat(Layout.of(new Leader(
                        Leader.SLOT, 0x30002, 0, sectorBytes, 0, 1, Owner.NOBODY, 0, "LS", "", 0, Owner.NOBODY, true)))
                .contains(layout);
    }

    @Test
    void namesMayFillTheirField() {
        LeaseName name = new LeaseName("s".repeat(48), "r".repeat(48));
        assertThat(Leader.read(Leader.ofLease(Layout.ONE, name).sector(4096), 0).faultAsLease(name))
                .isEmpty();
    }

    @Test
    void longHostNamesStayDistinct() {
        Storage storage = new Storage(directory);
        String longest = "h".repeat(47);

        assertThat(storage.place(1, longest).nameOnDisk()).isEqualTo(longest);
        assertThat(storage.place(1, longest + "1").nameOnDisk())
                .hasSize(47)
                .startsWith("hhh")
                .isNotEqualTo(storage.place(1, longest + "2").nameOnDisk());
    }

    /** Decimal offsets and hexadecimal bytes; the rest is zero. */
    private static byte[] sector(String runs) {
        ByteBuffer bytes = ByteBuffer.allocate(512);
        for (String run : runs.split(" ", -1)) {
            String[] parts = run.split(":", 2);
            bytes.put(Integer.parseInt(parts[0]), HexFormat.of().parseHex(parts[1]));
        }
        return bytes.array();
    }
}
