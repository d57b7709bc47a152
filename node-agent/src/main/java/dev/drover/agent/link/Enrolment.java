package dev.drover.agent.link;

import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.work.StateFiles;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.Trust;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.host.InvitationSpec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * What a host keeps from joining, beside its credential, so that a later start needs only its data directory.
 *
 * @param authority the certificates to trust, as PEM; absent for the system's
 * @param invitation the hash of the secret with which it joined; absent until it has had the answer
 */
public record Enrolment(
        int version,
        String clusterId,
        String host,
        List<URI> servers,
        @Nullable String authority,
        @Nullable String invitation) {
    private static final int VERSION = 1;
    private static final String FILE = "enrolment.json";

    /** What the flags say, which beats both the token and what was kept. */
    public record Overrides(
            @Nullable String host,
            List<URI> servers,
            @Nullable String authority) {}

    public static Optional<Enrolment> read(Path state) throws IOException {
        return StateFiles.read(state.resolve(FILE), VERSION, Enrolment.class);
    }

    static Enrolment offeredBy(JoinToken token, String defaultName) {
        return new Enrolment(
                VERSION,
                token.clusterId(),
                Checks.label("The host's name", requireNonNullElse(token.host(), defaultName)),
                token.servers().stream()
                        .map(server -> InvitationSpec.url("The join token's server", server))
                        .toList(),
                token.authoritiesPem(),
                null);
    }

    static Path credential(Path state) {
        return state.resolve("credential");
    }

    void write(Path state) throws IOException {
        StateFiles.write(state.resolve(FILE), this);
    }

    /** Only a server on loopback has an http:// URL, and even that is dialled over TLS. */
    Enrolment with(Overrides given) {
        List<URI> dialled = given.servers().isEmpty() ? servers : given.servers();
        for (URI url : dialled) {
            if (url.getScheme().equals("http") && !isLoopback(url)) {
                throw Refusal.invalid(
                                url + " is plain HTTP, so the server there cannot prove that it is the cluster's.",
                                "Give its https:// URL.")
                        .exception();
            }
        }
        return new Enrolment(
                VERSION,
                clusterId,
                requireNonNullElse(given.host(), host),
                dialled,
                given.authority() == null ? authority : given.authority(),
                invitation);
    }

    Enrolment confirmedBy(JoinToken token) {
        return new Enrolment(VERSION, clusterId, host, servers, authority, Secrets.hash(token.secret()));
    }

    Enrolment trusting(String pem) {
        return new Enrolment(VERSION, clusterId, host, servers, pem, invitation);
    }

    /** A server that shares the agent's data directory, as under drover up, is trusted by its own file. */
    public ControlPlane controlPlane(Path state, @Nullable String replaces) throws IOException {
        Path beside = state.resolveSibling("server/ca.pem");
        String pem = requireNonNullElse(authority, "") + (Files.exists(beside) ? "\n" + Trust.read(beside) : "");
        PinnedAuthorities pinned = pem.isEmpty() ? null : new PinnedAuthorities(trusting(pem.strip()), state);
        try {
            return new ControlPlane(
                    servers,
                    pinned == null ? SSLContext.getDefault() : Trust.context(pinned),
                    credential(state),
                    host,
                    replaces,
                    pinned);
        } catch (NoSuchAlgorithmException e) {
            throw new IOException("TLS is not available", e);
        }
    }

    @Nullable
    SSLContext trust() {
        return authority == null ? null : Trust.only(authority, "the join token");
    }

    private static boolean isLoopback(URI url) {
        try {
            return Stream.of(InetAddress.getAllByName(url.getHost())).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException e) {
            return false;
        }
    }
}
