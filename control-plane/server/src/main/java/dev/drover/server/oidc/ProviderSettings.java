package dev.drover.server.oidc;

import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import java.net.URI;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The site's identity provider, and this cluster's place in it.
 *
 * @param secret absent for a public client
 * @param roles by the name of a group, or {@code *} for everyone
 */
public record ProviderSettings(
        URI issuer,
        String clientId,
        @Nullable String secret,
        String scopes,
        String userClaim,
        String groupsClaim,
        Map<String, Role> roles) {
    @Nullable
    Role roleOf(List<String> groups) {
        return Stream.concat(Stream.of(UserList.EVERYONE), groups.stream())
                .flatMap(group -> Stream.ofNullable(roles.get(group)))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    @Override
    public String toString() {
        return issuer.toString();
    }
}
