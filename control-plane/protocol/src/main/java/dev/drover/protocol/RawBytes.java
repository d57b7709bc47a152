package dev.drover.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/**
 * Carries a script or a variable that is not UTF-8 through JSON unchanged. Each byte that is no part of a character is
 * written as the private character U+10FE00 plus its value, and becomes that byte again on the job's host.
 */
public final class RawBytes {
    private static final int BASE = 0x10FE00;

    private RawBytes() {}

    public static String decode(byte[] bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer rest = ByteBuffer.wrap(bytes);
        CharBuffer run = CharBuffer.allocate(bytes.length);
        StringBuilder text = new StringBuilder(bytes.length);
        while (rest.hasRemaining()) {
            boolean broken = decoder.decode(rest, run.clear(), true).isError();
            run.flip().codePoints().forEach(character -> {
                if (isRaw(character)) {
                    // Text that really holds one of those characters is carried as its bytes.
                    for (byte part : Character.toString(character).getBytes(UTF_8)) {
                        text.appendCodePoint(BASE + Byte.toUnsignedInt(part));
                    }
                } else {
                    text.appendCodePoint(character);
                }
            });
            if (broken) {
                text.appendCodePoint(BASE + Byte.toUnsignedInt(rest.get()));
            }
        }
        return text.toString();
    }

    public static byte[] encode(String text) {
        if (!holdsAny(text)) {
            return text.getBytes(UTF_8);
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(text.length());
        text.codePoints()
                .forEach(character -> bytes.writeBytes(
                        isRaw(character)
                                ? new byte[] {(byte) character}
                                : Character.toString(character).getBytes(UTF_8)));
        return bytes.toByteArray();
    }

    public static boolean holdsAny(String text) {
        return text.indexOf(Character.highSurrogate(BASE)) >= 0
                && text.codePoints().anyMatch(RawBytes::isRaw);
    }

    private static boolean isRaw(int character) {
        return character >= BASE + 0x80 && character <= BASE + 0xFF;
    }
}
