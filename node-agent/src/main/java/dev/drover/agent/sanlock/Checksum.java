package dev.drover.agent.sanlock;

import java.util.zip.CRC32C;

/** CRC-32C as sanlock has it: the register starts at 0xFFFFFFFE, and the result is not inverted. */
final class Checksum {
    private Checksum() {}

    static int of(byte[] bytes, int from, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes[from] ^ 1);
        crc.update(bytes, from + 1, length - 1);
        return ~(int) crc.getValue();
    }
}
