package dev.drover.cli.reading;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.RawBytes;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.Texts;
import dev.drover.protocol.api.request.RequestReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A user's job or VM file, as clean text whatever editor saved it. */
public record SpecFile(String name, String text) {
    private static final Pattern JSON_START = Pattern.compile("\\s*(\\[\\s*)?\\{\\s*[\"}]");

    /** Reads standard input for {@code -}. */
    public static SpecFile read(Environment environment, String name, String remedy) {
        SpecFile file = readScript(environment, name, remedy);
        if (RawBytes.holdsAny(file.text)) {
            throw notText(name, remedy);
        }
        return file;
    }

    private static Failure notText(String name, String remedy) {
        return Failure.failed(name + " is not UTF-8 text. " + remedy);
    }

    /** The same for a job's file, whose bytes need not be UTF-8. */
    public static SpecFile readScript(Environment environment, String name, String remedy) {
        try (InputStream in = name.equals("-") ? System.in : Files.newInputStream(environment.path(name))) {
            byte[] bytes = in.readNBytes(RequestReader.MOST_BYTES + 1);
            if (bytes.length > RequestReader.MOST_BYTES) {
                throw Failure.failed(name + " is over " + Sizes.format(RequestReader.MOST_BYTES) + ". " + remedy);
            }
            return new SpecFile(name, decode(bytes));
        } catch (CharacterCodingException e) {
            throw notText(name, remedy);
        } catch (NoSuchFileException e) {
            throw Failure.failed("There is no file " + name + ". " + remedy);
        } catch (IOException e) {
            throw Failure.failed("Cannot read " + name + " (" + Failure.describe(e) + "). " + remedy);
        }
    }

    /** Of one that has been sent to a server. */
    public static SpecFile of(String name, byte[] bytes) {
        try {
            return new SpecFile(name, decode(bytes));
        } catch (IOException e) {
            throw notText(name, "Give a script, a submit file or a JSON spec.");
        }
    }

    private static String decode(byte[] bytes) throws IOException {
        String text = Texts.decodeKeepingBytes(bytes);
        if (text.indexOf(0) >= 0) {
            throw new CharacterCodingException();
        }
        String lines = text.replace("\r\n", "\n");
        return lines.contains("\n") ? lines : lines.replace('\r', '\n');
    }

    public boolean isJson() {
        return name.toLowerCase(Locale.ROOT).endsWith(".json")
                || JSON_START.matcher(text).lookingAt();
    }

    public Document json() {
        return JsonText.read(RawBytes.encode(text), name);
    }

    /** Absent for standard input. */
    public @Nullable String lastName() {
        return name.equals("-") ? null : name.substring(name.lastIndexOf('/') + 1);
    }

    public String script() {
        // The kernel finds an interpreter only on the very first line.
        return text.stripLeading().startsWith("#!") ? text.stripLeading() : text;
    }
}
