package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Joining;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.protocol.agent.JoinToken;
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
            Path own = server.scratch.resolve("site-ca.pem");
            server.run(List.of("sh", "-ec", """
        new='openssl req -x509 -newkey rsa:2048 -nodes'
        $new -subj /CN=authority -keyout site-ca.key -out site-ca.pem
        $new -subj /CN=site -CA site-ca.pem -CAkey site-ca.key -addext subjectAltName=IP:127.0.0.1 \\
            -addext basicConstraints=CA:false -keyout own.key -out own.pem
        cat site-ca.pem >> own.pem""")).ok();
            Path generated = server.data.resolve("server/ca.pem");
            Path right = sitesOwnCertificate ? own : generated;
            Path wrong = sitesOwnCertificate ? generated : own;

            int port = Servers.freePort();
            List<String> flags = new ArrayList<>(List.of("--port", Integer.toString(port)));
            flags.addAll(
                    sitesOwnCertificate
                            ? List.of("--tls-certificate", "own.pem", "--tls-key", "own.key")
                            : List.of("--tls"));
            Path log = server.spawn("server", flags);
            eventually().until(() -> Site.read(log).contains("Serving https://"));

            String url = "https://127.0.0.1:" + port;
            server.environment.put("DROVER_CA_FILE", right.toString());
            JoinToken token = JoinToken.parse(Joining.invite(server, url, "h"));
            assertThat(token.authorities()).containsExactly(base64(right));
            host.environment.put(
                    Joining.VARIABLE,
                    new JoinToken(token.clusterId(), "h", token.servers(), List.of(base64(wrong)), token.secret())
                            .text());
            assertThat(host.local("agent", "--socket", "off", "--libvirt", "off")
                            .err())
                    .contains("not from the pinned authority");
            assertThat(Site.read(log)).doesNotContain("has joined");
            host.environment.put(Joining.VARIABLE, token.text());
            host.spawn("agent", List.of("--socket", "private", "--libvirt", "off"));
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

            host.environment.put("DROVER_CA_FILE", right.toString());
            host.drover(
                            "user",
                            "add",
                            System.getProperty("user.name"),
                            "--role",
                            "admin",
                            "--allow-root",
                            "--hosts",
                            "h")
                    .ok();
            Joining.useSocket(host, host);
            assertThat(host.drover("whoami").ok()).endsWith("has the role user\n");
        }
    }

    private static String base64(Path pem) {
        return Site.read(pem).replaceAll("-----.*-----|\\s", "");
    }
}
