package dev.drover.agent.host;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The Unix user that the agent runs as. */
public record Account(int uid, int gid) {
    /** Read from /proc, because the JDK's UnixSystem calls a user with no passwd entry root. */
    public static Account current() {
        try {
            Map<String, Object> owner = Files.readAttributes(Path.of("/proc/self"), "unix:uid,gid");
            return new Account((Integer) requireNonNull(owner.get("uid")), (Integer) requireNonNull(owner.get("gid")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean isRoot() {
        return uid == 0;
    }
}
