package dev.drover.cli.command;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.RequestReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A user's job or VM file, as clean text whatever editor saved it. */
record SpecFile(String name, String text) {
    private static final Pattern JSON_START = Pattern.compile("\\s*(\\[\\s*)?\\{\\s*[\"}]");
    private static final Pattern DIRECTIVE = Pattern.compile("#(PBS|SBATCH)\\b");

    /** Reads standard input for {@code -}. */
    static SpecFile read(Environment environment, String name, String remedy) {
        try (InputStream in = name.equals("-") ? System.in : Files.newInputStream(environment.path(name))) {
            byte[] bytes = in.readNBytes(RequestReader.MOST_BYTES + 1);
            if (bytes.length > RequestReader.MOST_BYTES) {
                throw Failure.failed(name + " is over " + Sizes.format(RequestReader.MOST_BYTES) + ". " + remedy);
            }
            return new SpecFile(name, decode(bytes));
        } catch (CharacterCodingException e) {
            throw Failure.failed(name + " is not UTF-8 text. " + remedy);
        } catch (NoSuchFileException e) {
            throw Failure.failed("There is no file " + name + ". " + remedy);
        } catch (IOException e) {
            throw Failure.failed("Cannot read " + name + " (" + Failure.describe(e) + "). " + remedy);
        }
    }

    private static String decode(byte[] bytes) throws CharacterCodingException {
        boolean utf16 = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe && (bytes[0] ^ bytes[1]) == 1;
        String text = (utf16 ? UTF_16 : UTF_8)
                .newDecoder()
                .decode(ByteBuffer.wrap(bytes))
                .toString();
        if (text.indexOf(0) >= 0) {
            throw new CharacterCodingException();
        }
        return text.substring(text.startsWith("\uFEFF") ? 1 : 0).replace("\r\n", "\n");
    }

    boolean isJson() {
        return name.toLowerCase(Locale.ROOT).endsWith(".json")
                || JSON_START.matcher(text).lookingAt();
    }

    Document json() {
        return JsonText.read(text.getBytes(UTF_8), name);
    }

    /** Refuses a script that asks another batch system for resources, since it would run without them. */
    String script() {
        // Those systems read directives only down to the first command.
        List<String> head = text.lines()
                .map(String::strip)
                .takeWhile(line -> line.isEmpty() || line.startsWith("#"))
                .toList();
        for (int i = 0; i < head.size(); i++) {
            Matcher directive = DIRECTIVE.matcher(head.get(i));
            if (directive.lookingAt()) {
                throw Failure.failed(
                        name + " has a " + directive.group() + " directive on line " + (i + 1)
                                + ", which Drover does not read. Remove the directives, and give options such as --cpus and --walltime.");
            }
        }
        // The kernel finds an interpreter only on the very first line.
        return text.stripLeading().startsWith("#!") ? text.stripLeading() : text;
    }
}
