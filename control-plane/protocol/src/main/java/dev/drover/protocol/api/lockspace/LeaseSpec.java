package dev.drover.protocol.api.lockspace;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A lease to format, or to adopt as it is on disk. With no path it takes the next free area after its lockspace.
 *
 * @param name {@code LOCKSPACE/NAME}
 * @param host the one that formats or reads it; by default one that has joined, or else the one that made the lockspace
 * @param users whose work may take it, beside operators'; {@code *} is everyone, and by default it is nobody */
public record LeaseSpec(
        String name,
        @Nullable String path,
        @Nullable Long offsetBytes,
        @Nullable String host,
        boolean adopt,
        @Nullable List<String> users) {
    public LeaseSpec checked() {
        UserList.check(users);
        LeaseName.parse(name);
        if (path != null || offsetBytes != null) {
            LeaseArea.check(path, offsetBytes);
        }
        if (host != null) {
            Checks.label("host", host);
        }
        return this;
    }
}
