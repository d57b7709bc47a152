package dev.drover.agent.seed;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Sha256;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * An ISO 9660 image of a few text files, and of any that a user has attached. No two builds have the same bytes, since they hold the time, so an image
 * carries a digest of its content as its application id.
 */
record Cd(String label, Map<String, String> files, Map<String, byte[]> attached) {
    private static final Duration DEADLINE = Duration.ofSeconds(60);
    private static final List<String> TOOLS = List.of("genisoimage", "xorrisofs");
    private static final int APPLICATION_ID = 16 * 2048 + 574;

    Path write(Path image) throws IOException, InterruptedException {
        String digest = digest();
        if (carries(image, digest)) {
            return image;
        }
        Path tool = tool(requireNonNullElse(System.getenv("PATH"), "/usr/bin:/bin"));
        Path draft = image.resolveSibling(image.getFileName() + ".new").toAbsolutePath();
        Directories.remove(draft);
        Files.createDirectory(draft, Directories.OWNER_ONLY);
        try {
            Path built = build(tool, draft, digest);
            Files.setPosixFilePermissions(built, PosixFilePermissions.fromString("rw-------"));
            AtomicFiles.sync(built);
            AtomicFiles.move(built, image);
        } finally {
            Directories.remove(draft);
        }
        return image;
    }

    static Path tool(String searchPath) throws IOException {
        return TOOLS.stream()
                .flatMap(name -> Pattern.compile(":").splitAsStream(searchPath).map(place -> Path.of(place, name)))
                .filter(Files::isExecutable)
                .map(Path::toAbsolutePath)
                .findFirst()
                .orElseThrow(() -> new IOException("this host has neither genisoimage nor xorrisofs to make the"
                        + " guest's CD with; install the package genisoimage"));
    }

    private Path build(Path tool, Path draft, String digest) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                List.of(tool.toString(), "-quiet", "-J", "-r", "-V", label, "-A", digest, "-o", "image", "files"));
        Path content = Files.createDirectory(draft.resolve("files"));
        for (Map.Entry<String, String> file : files.entrySet()) {
            Files.writeString(content.resolve(file.getKey()), file.getValue());
        }
        for (Map.Entry<String, byte[]> file : attached.entrySet()) {
            Files.write(content.resolve(Path.of(file.getKey()).getFileName()), file.getValue());
        }
        Process process = new ProcessBuilder(command)
                .directory(draft.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .start();
        try (InputStream output = process.getInputStream()) {
            if (!process.waitFor(DEADLINE.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IOException(tool + " did not finish in " + DEADLINE.toSeconds() + " s");
            }
            if (process.exitValue() != 0) {
                throw new IOException(
                        tool + " could not make the guest's CD: " + new String(output.readAllBytes(), UTF_8).strip());
            }
        } finally {
            process.destroyForcibly();
        }
        return draft.resolve("image");
    }

    private String digest() {
        MessageDigest sha = Sha256.digest();
        new TreeMap<>(files).forEach((name, text) -> sha.update((name + '\0' + text + '\0').getBytes(UTF_8)));
        attached.forEach((name, bytes) -> {
            sha.update((name + '\0' + bytes.length + '\0').getBytes(UTF_8));
            sha.update(bytes);
        });
        return HexFormat.of().withUpperCase().formatHex(sha.digest(label.getBytes(UTF_8)));
    }

    private static boolean carries(Path image, String digest) throws IOException {
        if (Files.notExists(image)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(image)) {
            return new String(in.readNBytes(APPLICATION_ID + digest.length()), US_ASCII).endsWith(digest);
        }
    }
}
