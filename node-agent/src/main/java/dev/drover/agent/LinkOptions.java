package dev.drover.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.agent.host.Hardware;
import dev.drover.agent.link.Enrolment;
import dev.drover.agent.link.Joiner;
import dev.drover.protocol.Trust;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.host.InvitationSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where the servers are, and who this host is to them. */
final class LinkOptions {
    @Option(
            names = "--server",
            paramLabel = "URL",
            split = ",",
            description = "The servers to dial from now on (default: those in the join token).")
    List<String> servers = new ArrayList<>();

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "Trust only these authorities from now on (default: those in the join token).")
    @Nullable
    Path caFile;

    @Option(
            names = "--join-token-file",
            paramLabel = "FILE",
            description = "Holds the token from drover host invite (default: the variable " + JoinToken.VARIABLE + ").")
    @Nullable
    Path joinTokenFile;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "This host's name (default: that in the join token, or else its host name).")
    @Nullable
    String name;

    @Option(
            names = "--replace",
            paramLabel = "AGENT-ID",
            description = "Take the host's name from an earlier agent that is gone for good. Its work is called lost.")
    @Nullable
    String replaces;

    /** Throws a refusal for the first flag that is wrong. */
    Enrolment.Overrides overrides() {
        String authority = caFile == null ? null : Trust.read(caFile);
        if (authority != null) {
            Trust.only(authority, String.valueOf(caFile));
        }
        return new Enrolment.Overrides(
                name == null ? null : Checks.label("--name", name),
                servers.stream().map(url -> InvitationSpec.url("--server", url)).toList(),
                authority);
    }

    Enrolment enrol(Path state) throws IOException, InterruptedException {
        return new Joiner(state, overrides(), name != null ? name : Hardware.hostName()).enrol(this::provableToken);
    }

    private @Nullable String provableToken() throws IOException {
        String text = joinToken();
        if (text != null
                && caFile == null
                && JoinToken.parse(text).authorities().isEmpty()) {
            throw new IOException(
                    "The join token names no authority, so its server cannot prove itself. Make another with drover host invite.");
        }
        return text;
    }

    private @Nullable String joinToken() throws IOException {
        if (joinTokenFile == null) {
            String variable = System.getenv(JoinToken.VARIABLE);
            return variable == null || variable.isBlank() ? null : variable;
        }
        try (InputStream in = Files.newInputStream(joinTokenFile)) {
            return new String(in.readNBytes(1 << 20), UTF_8);
        } catch (IOException e) {
            // Without the file's name, which by mistake may be the token itself.
            throw new IOException(
                    "--join-token-file cannot be read (" + e.getClass().getSimpleName()
                            + "). Give the path of a file that holds the token.",
                    e);
        }
    }
}
