package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server and an agent started by hand, as on a site's machines, with nothing in the clear between them. */
class TlsIT {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void clientsAndAgentsTrustOnlyTheAuthorityThatTheyAreGiven(boolean sitesOwnCertificate) throws IOException {
        try (Site server = new Site();
                Site host = new Site()) {
            Path own = server.scratch.resolve("own.pem");
            server.run(List.of(
                            "openssl",
                            "req",
                            "-x509",
                            "-newkey",
                            "rsa:2048",
                            "-nodes",
                            "-subj",
                            "/CN=site",
                            "-addext",
                            "subjectAltName=IP:127.0.0.1",
                            "-keyout",
                            "own.key",
                            "-out",
                            own.toString()))
                    .ok();
            Path generated = server.data.resolve("server/ca.pem");
            Path right = sitesOwnCertificate ? own : generated;
            Path wrong = sitesOwnCertificate ? generated : own;

            int port = Servers.freePort();
            List<String> flags = new ArrayList<>(List.of("--port", Integer.toString(port)));
            flags.addAll(
                    sitesOwnCertificate
                            ? List.of("--tls-certificate", own.toString(), "--tls-key", "own.key")
                            : List.of("--tls"));
            Path log = server.spawn("server", flags);
            eventually().until(() -> Site.read(log).contains("Serving https://"));

            String url = "https://127.0.0.1:" + port;
            host.spawn(
                    "agent",
                    List.of(
                            "--server",
                            url,
                            "--ca-file",
                            right.toString(),
                            "--token-file",
                            server.data.resolve("server/agent.token").toString(),
                            "--name",
                            "h",
                            "--libvirt",
                            "off"));
            host.environment.putAll(Map.of(
                    "DROVER_URL",
                    url,
                    "DROVER_TOKEN",
                    Site.read(server.data.resolve("server/admin.token")),
                    "DROVER_CA_FILE",
                    right.toString()));
            assertThat(host.drover("job", "logs", host.create("job", "submit", "--wait", "--", "echo", "secret"))
                            .ok())
                    .isEqualTo("secret\n");

            host.environment.put("DROVER_CA_FILE", wrong.toString());
            assertThat(host.drover("job", "list"))
                    .satisfies(refused -> assertThat(refused.err()).contains("ca.pem"))
                    .extracting(Result::status)
                    .isEqualTo(3);
            assertThatThrownBy(() -> new Api("http://127.0.0.1:" + port, null).text("/healthz"))
                    .isInstanceOf(UncheckedIOException.class);
        }
    }
}
