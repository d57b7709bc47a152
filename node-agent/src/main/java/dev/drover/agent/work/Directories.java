package dev.drover.agent.work;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** Directories that may not exist. */
public final class Directories {
    public static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    private Directories() {}

    public static List<Path> list(Path directory, String glob) throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory, glob)) {
            stream.forEach(entries::add);
        } catch (NoSuchFileException e) {
            return List.of();
        }
        return entries;
    }

    /** Deletes the matching entries with all that is in them, following no links. */
    public static void clear(Path directory, String glob) throws IOException {
        for (Path entry : list(directory, glob)) {
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                clear(entry, "*");
            }
            Files.deleteIfExists(entry);
        }
    }

    /** Deletes one entry with all that is in it, if it exists. Its name is read as a glob. */
    public static void remove(Path entry) throws IOException {
        clear(requireNonNull(entry.getParent()), entry.getFileName().toString());
    }

    /** Names a finished draft, unless another host was first: on NFS, replacing a file breaks it for those who read it. */
    public static void publish(Path draft, Path file) throws IOException {
        AtomicFiles.sync(draft);
        try {
            try {
                Files.createLink(file, draft);
            } catch (FileSystemException | UnsupportedOperationException noHardLinks) {
                Files.move(draft, file);
            }
        } catch (FileAlreadyExistsException e) {
            Files.delete(draft);
        }
        Files.deleteIfExists(draft);
        AtomicFiles.sync(requireNonNull(file.getParent()));
    }
}
