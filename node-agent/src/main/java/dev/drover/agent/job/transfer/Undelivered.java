package dev.drover.agent.job.transfer;

import static java.util.Objects.requireNonNull;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Where outputs that could not be returned wait for their owner. Drover never removes anything there. */
public final class Undelivered {
    /** As for /tmp, but with no listing: each name has a random part, which only its owner is told. */
    private static final int MODE = 01733;

    private static final Path ELSEWHERE = Path.of("/var/tmp");

    private final Path directory;
    private final boolean openToAll;
    private final String ownAccount = System.getProperty("user.name");
    private final SecureRandom random = new SecureRandom();

    public Undelivered(Path wanted) throws IOException {
        directory = Files.createDirectories(wanted).toRealPath();
        Files.setAttribute(directory, "unix:mode", MODE);
        boolean open = true;
        for (Path above = directory.getParent(); above != null; above = above.getParent()) {
            open &= Files.getPosixFilePermissions(above).contains(PosixFilePermission.OTHERS_EXECUTE);
        }
        openToAll = open;
    }

    /** A new name that the owner can reach, even if the agent's data directory is private. */
    public Path placeFor(String owner, Attempt attempt) {
        return (openToAll || owner.equals(ownAccount) ? directory : ELSEWHERE)
                .resolve("drover-outputs-" + JobStore.name(attempt) + "-"
                        + HexFormat.of().toHexDigits(random.nextLong()));
    }

    /** Gives the job's owner an archive of its own, and leaves the original. It blocks. */
    Path keep(JobRecord record, Path archive) throws IOException {
        String owner = record.all("owner").get(0);
        Path kept = Path.of(placeFor(owner, record.attempt()) + ".tar");
        try {
            Files.createLink(kept, archive);
        } catch (FileSystemException otherFileSystem) {
            Files.copy(archive, kept);
        }
        AtomicFiles.sync(kept);
        AtomicFiles.sync(requireNonNull(kept.getParent()));
        if (!record.has("ownAccount")) {
            Files.setOwner(
                    kept, kept.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(owner));
        }
        return kept;
    }
}
