package dev.drover.agent.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.agent.host.Account;
import dev.drover.agent.work.Directories;
import dev.drover.protocol.AtomicFiles;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Unix socket that every local user can reach. A lock beside it, never the socket's file, says that an agent has it. */
public final class SocketFile implements AutoCloseable {
    /** The kernel takes 107 bytes, and the JDK a little less. */
    public static final int LONGEST_PATH = 100;

    private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);
    private static final int BACKLOG = 256;
    private static final String RECORD = "socket";
    private static final String NAME = "agent.sock";
    private static final String PRIVATE = "/tmp/drover-socket-";

    private final Path path;
    private final FileChannel lock;
    private final ServerSocketChannel channel;

    private SocketFile(Path path, FileChannel lock, ServerSocketChannel channel) {
        this.path = path;
        this.lock = lock;
        this.channel = channel;
    }

    /** Takes the machine's path if this account may and no other agent has it, and otherwise a private one. */
    public static SocketFile preferring(Path machineWide, Path state) throws IOException {
        try {
            return at(machineWide);
        } catch (IOException e) {
            SocketFile own = ofItsOwn(state);
            LOG.warn("{} Users must set DROVER_SOCKET={}", e.getMessage(), own.path());
            return own;
        }
    }

    /**
     * Under /tmp, because the data directory may be closed to others or too deep. The name cannot be guessed, and it is
     * kept from start to start, because running jobs know it.
     */
    public static SocketFile ofItsOwn(Path state) throws IOException {
        Optional<Path> kept = privateDirectory(state);
        Path directory =
                kept.orElseGet(() -> Path.of(PRIVATE + HexFormat.of().toHexDigits(new SecureRandom().nextLong())));
        Path path = directory.resolve(NAME);
        if (kept.isEmpty()) {
            AtomicFiles.write(state.resolve(RECORD), (path + "\n").getBytes(UTF_8));
        }
        if (!isOurs(directory)) {
            Files.createDirectory(directory, Directories.OWNER_ONLY);
            permit(directory, "rwxr-xr-x");
        }
        return at(path);
    }

    /** For when no job is left. Until then the directory stays, so that nobody else can take its name. */
    public static void removePrivate(Path state) throws IOException {
        Optional<Path> directory = privateDirectory(state);
        if (directory.isPresent()) {
            Files.deleteIfExists(directory.get().resolve(NAME));
            Files.deleteIfExists(directory.get().resolve(NAME + ".lock"));
            Files.deleteIfExists(directory.get());
        }
    }

    /** The one on record, unless something of another's now stands in its place. */
    private static Optional<Path> privateDirectory(Path state) throws IOException {
        Path record = state.resolve(RECORD);
        String text = Files.exists(record) ? new String(Files.readAllBytes(record), UTF_8).strip() : "";
        if (!text.matches(PRIVATE + "[0-9a-f]{16}/" + NAME)) {
            return Optional.empty();
        }
        Path directory = requireNonNull(Path.of(text).getParent());
        return isOurs(directory) || !Files.exists(directory, LinkOption.NOFOLLOW_LINKS)
                ? Optional.of(directory)
                : Optional.empty();
    }

    private static boolean isOurs(Path directory) throws IOException {
        return Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                && Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                        .equals(Account.current().uid());
    }

    public static SocketFile at(Path path) throws IOException {
        try {
            makeOpen(requireNonNull(path.getParent()));
            if (Files.exists(path, LinkOption.NOFOLLOW_LINKS) && !isSocket(path)) {
                throw new IOException("another kind of file is there");
            }
            // Closed to others, or any user could hold it and keep the agent out.
            FileChannel lock = FileChannel.open(
                    Path.of(path + ".lock"),
                    Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
                    AtomicFiles.PRIVATE);
            try {
                return new SocketFile(path, lock, bind(path, lock));
            } catch (IOException e) {
                lock.close();
                throw e;
            }
        } catch (IOException e) {
            throw new IOException(
                    "Cannot listen on " + path + ": "
                            + (e instanceof AccessDeniedException ? "permission is denied" : e.getMessage())
                            + ". --socket takes another path, or off.",
                    e);
        }
    }

    private static ServerSocketChannel bind(Path path, FileChannel lock) throws IOException {
        if (!takes(lock)) {
            throw new IOException("another agent has it");
        }
        Files.deleteIfExists(path);
        ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            channel.bind(UnixDomainSocketAddress.of(path), BACKLOG);
            permit(path, "rw-rw-rw-");
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private static boolean takes(FileChannel lock) throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException heldHere) {
            return false;
        }
    }

    private static boolean isSocket(Path path) throws IOException {
        return ((int) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS) & 0170000) == 0140000;
    }

    /** What it makes is open to all, whatever the umask. What is there already is left as it is. */
    private static void makeOpen(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            makeOpen(requireNonNull(directory.getParent()));
            permit(Files.createDirectories(directory), "rwxr-xr-x");
        }
    }

    private static void permit(Path path, String mode) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }

    public Path path() {
        return path;
    }

    ServerSocketChannel channel() {
        return channel;
    }

    @Override
    public void close() throws IOException {
        try (lock;
                channel) {
            Files.deleteIfExists(path);
        }
    }
}
