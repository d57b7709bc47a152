package dev.drover.it.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** As much of WebSocket's framing (RFC 6455) as an agent's link uses. */
final class Frames {
    private static final int TEXT = 1;
    private static final int CLOSE = 8;
    private static final int FINAL = 0x80;
    /** Not zero, so that the server has the work of unmasking. */
    private static final byte MASK = 0x5a;

    private final ByteArrayOutputStream parts = new ByteArrayOutputStream();

    static byte[] of(String message) {
        byte[] text = message.getBytes(UTF_8);
        ByteBuffer frame = ByteBuffer.allocate(text.length + 14).put((byte) (FINAL | TEXT));
        if (text.length < 126) {
            frame.put((byte) (0x80 | text.length));
        } else if (text.length < 65_536) {
            frame.put((byte) (0x80 | 126)).putShort((short) text.length);
        } else {
            frame.put((byte) (0x80 | 127)).putLong(text.length);
        }
        frame.put(MASK).put(MASK).put(MASK).put(MASK);
        for (byte plain : text) {
            frame.put((byte) (plain ^ MASK));
        }
        return Arrays.copyOf(frame.array(), frame.position());
    }

    /** Takes the next message, if all of it has come. */
    @Nullable
    String next(ByteBuffer bytes) throws IOException {
        while (bytes.remaining() >= 2) {
            int at = bytes.position();
            int first = bytes.get(at);
            int brief = bytes.get(at + 1) & 0x7f;
            int head = brief < 126 ? 2 : brief == 126 ? 4 : 10;
            if (bytes.remaining() < head) {
                return null;
            }
            int length =
                    brief < 126 ? brief : brief == 126 ? bytes.getChar(at + 2) : Math.toIntExact(bytes.getLong(at + 2));
            if (bytes.remaining() < head + length) {
                return null;
            }
            bytes.position(at + head + length);
            if ((first & 0x0f) == CLOSE) {
                throw new IOException("the server closed the link");
            } else if ((first & 0x0f) <= TEXT) {
                parts.write(bytes.array(), bytes.arrayOffset() + at + head, length);
                if ((first & FINAL) != 0) {
                    String message = parts.toString(UTF_8);
                    parts.reset();
                    return message;
                }
            }
        }
        return null;
    }
}
