package dev.drover.server.oidc;

import com.nimbusds.oauth2.sdk.Scope;
import dev.drover.persistence.CannotStartException;
import dev.drover.protocol.api.user.Role;
import dev.drover.server.auth.SecretFile;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The server's flags for signing in. */
public final class ProviderFlags {
    @Option(
            names = "--oidc-issuer",
            paramLabel = "URL",
            description = "Let people sign in with this OpenID Connect provider.")
    private @Nullable URI issuer;

    @Option(
            names = "--oidc-client-id",
            paramLabel = "ID",
            description = "This cluster's name at the provider (default: drover).")
    private String clientId = "drover";

    @Option(
            names = "--oidc-secret-file",
            paramLabel = "FILE",
            description = "Holds its secret there, unless it is a public client.")
    private @Nullable Path secretFile;

    @Option(
            names = "--oidc-role",
            paramLabel = "GROUP=ROLE",
            description = "The role of a group's members; * is everyone. May be repeated.")
    private List<String> roles = new ArrayList<>();

    @Option(
            names = "--oidc-scopes",
            paramLabel = "WORDS",
            description = "What to ask the provider for (default: 'openid profile').")
    private String scopes = "openid profile";

    @Option(
            names = "--oidc-user-claim",
            paramLabel = "NAME",
            description = "The claim that holds a person's Unix account (default: preferred_username).")
    private String userClaim = "preferred_username";

    @Option(
            names = "--oidc-groups-claim",
            paramLabel = "NAME",
            description = "The claim that lists their groups (default: groups).")
    private String groupsClaim = "groups";

    /** Absent if no provider is named. */
    public @Nullable ProviderSettings settings() {
        if (issuer == null) {
            require(
                    roles.isEmpty() && secretFile == null,
                    "The flags for signing in name no provider.",
                    "Give --oidc-issuer.");
            return null;
        }
        require(
                issuer.getHost() != null
                        && issuer.toString().matches("https://.*|http://(localhost|127\\.0\\.0\\.1)([:/].*)?"),
                "--oidc-issuer is not an https URL.",
                "Give the provider's issuer, such as https://sso.example.org/realms/site.");
        require(Scope.parse(scopes).contains("openid"), "--oidc-scopes lacks openid.", "Add it.");
        require(
                !clientId.isBlank(),
                "--oidc-client-id is blank.",
                "Give the one that the provider knows this cluster by.");
        Map<String, Role> byGroup = new TreeMap<>();
        for (String entry : roles) {
            require(
                    entry.matches(".+=(viewer|user|operator|admin)"),
                    "--oidc-role cannot be '" + entry + "'.",
                    "Write it like staff=user. The roles are viewer, user, operator and admin.");
            int sign = entry.lastIndexOf('=');
            byGroup.put(entry.substring(0, sign), Role.named(entry.substring(sign + 1)));
        }
        return new ProviderSettings(
                issuer,
                clientId,
                secretFile == null ? null : SecretFile.read("--oidc-secret-file", secretFile),
                scopes,
                userClaim,
                groupsClaim,
                byGroup);
    }

    private static void require(boolean holds, String cause, String remedy) {
        if (!holds) {
            throw new CannotStartException(cause, remedy);
        }
    }
}
