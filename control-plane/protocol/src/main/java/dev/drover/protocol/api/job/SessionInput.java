package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Input for a session, or its window's size. With neither it only says that the client is still there.
 *
 * @param offset where these bytes stand in all of the input, so that none is taken twice
 * @param end no input follows them
 */
public record SessionInput(
        @Nullable Long offset,
        @Nullable String base64,
        @Nullable Boolean end,
        @Nullable Integer rows,
        @Nullable Integer columns) {
    public static final int MOST_BYTES = 48 << 10;

    public SessionInput checked() {
        Checks.range("offset", offset, 0, Checks.MOST_BYTES);
        Checks.range("rows", rows, 1, 65_535);
        Checks.range("columns", columns, 1, 65_535);
        Checks.require(
                (rows == null) == (columns == null), "A window has both rows and columns.", "Give both, or neither.");
        Checks.require(
                offset != null || (base64 == null && end == null),
                "offset is missing.",
                "Give the number of bytes sent before.");
        try {
            Checks.range("The number of bytes", bytes().length, 0, MOST_BYTES);
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid("base64 is not base64.", "Encode the bytes.").exception();
        }
        return this;
    }

    public byte[] bytes() {
        return Base64.getDecoder().decode(requireNonNullElse(base64, ""));
    }
}
