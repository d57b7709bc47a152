package dev.drover.it.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.protocol.Json;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP response that gives its length, as all do but streams. */
record Answer(int status, boolean hasRetryAfter, String body) {
    private static final Pattern LENGTH = Pattern.compile("\r\ncontent-length: *(\\d+)");
    private static final int BLANK_LINE = 0x0d0a0d0a;

    /** Takes the next response, if all of it has come. */
    static @Nullable Answer next(ByteBuffer bytes) {
        int start = bytes.position();
        for (int end = start + 4; end <= bytes.limit(); end++) {
            if (bytes.getInt(end - 4) == BLANK_LINE) {
                String head = new String(bytes.array(), bytes.arrayOffset() + start, end - start, UTF_8)
                        .toLowerCase(Locale.ROOT);
                if (head.contains("\r\ntransfer-encoding:")) {
                    throw new IllegalStateException("The rig cannot read a response in chunks: " + head);
                }
                Matcher given = LENGTH.matcher(head);
                int length = given.find() ? Integer.parseInt(given.group(1)) : 0;
                if (bytes.limit() < end + length) {
                    return null;
                }
                bytes.position(end + length);
                return new Answer(
                        Integer.parseInt(head.substring(9, 12)),
                        head.contains("\r\nretry-after:"),
                        new String(bytes.array(), bytes.arrayOffset() + end, length, UTF_8));
            }
        }
        return null;
    }

    boolean isBusy() {
        return status == 429 || status == 503;
    }

    JsonNode json() {
        return Json.read(body, JsonNode.class);
    }
}
