package dev.drover.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Turns what people save into text: UTF-8, or the UTF-16 that a byte order mark names. The mark is no part of it. */
public final class Texts {
    private Texts() {}

    /** For a token, a key or an id, without the blanks around it. Bytes that are no text make it a wrong one. */
    public static String readStripped(Path file) throws IOException {
        return decode(Files.readAllBytes(file), CodingErrorAction.REPLACE).strip();
    }

    public static String decode(byte[] bytes, CodingErrorAction ifNoText) throws IOException {
        try (BOMInputStream in = afterMark(bytes)) {
            return (in.hasBOM() ? Charset.forName(in.getBOMCharsetName()) : UTF_8)
                    .newDecoder()
                    .onMalformedInput(ifNoText)
                    .decode(ByteBuffer.wrap(in.readAllBytes()))
                    .toString();
        }
    }

    /** For a script, which is bytes unless its mark says UTF-16. */
    public static String decodeKeepingBytes(byte[] bytes) throws IOException {
        try (BOMInputStream in = afterMark(bytes)) {
            return !in.hasBOM() || in.hasBOM(ByteOrderMark.UTF_8)
                    ? RawBytes.decode(in.readAllBytes())
                    : decode(bytes, CodingErrorAction.REPORT);
        }
    }

    private static BOMInputStream afterMark(byte[] bytes) throws IOException {
        return BOMInputStream.builder()
                .setByteArray(bytes)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
    }

    /** For text that someone else has read, as when it comes in JSON. */
    public static String withoutMark(String text) {
        return !text.isEmpty() && isMark(text.charAt(0)) ? text.substring(1) : text;
    }

    /** Files that were joined have one in the middle. */
    public static boolean isMark(int character) {
        return character == ByteOrderMark.UTF_BOM;
    }
}
