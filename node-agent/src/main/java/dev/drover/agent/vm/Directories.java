package dev.drover.agent.vm;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** Directories that may not exist. */
final class Directories {
    static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    private Directories() {}

    static List<Path> list(Path directory, String glob) throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory, glob)) {
            stream.forEach(entries::add);
        } catch (NoSuchFileException e) {
            return List.of();
        }
        return entries;
    }

    /** Deletes the matching entries with all that is in them, following no links. */
    static void clear(Path directory, String glob) throws IOException {
        for (Path entry : list(directory, glob)) {
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                clear(entry, "*");
            }
            Files.deleteIfExists(entry);
        }
    }
}
