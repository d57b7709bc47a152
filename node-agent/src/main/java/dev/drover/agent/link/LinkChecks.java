package dev.drover.agent.link;

import dev.drover.protocol.Finding;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/** Dials every server as the agent would, and says what stands in the way. */
public final class LinkChecks {
    private LinkChecks() {}

    public static List<Finding> of(ControlPlane servers) throws IOException {
        Caller caller = new Caller(servers.trust());
        String authorization = servers.authorization();
        List<CompletableFuture<List<Finding>>> calls = servers.urls().stream()
                .map(url -> caller.send("GET", url, AgentProtocol.hostPath(servers.host()), authorization, "")
                        .handle((answer, failure) -> failure == null
                                ? answered(servers, url, answer)
                                : List.of(unanswered(servers.host(), url, Caller.unanswered(failure)))))
                .toList();
        return calls.stream().flatMap(call -> call.join().stream()).toList();
    }

    private static Finding unanswered(String host, URI url, Caller.Outcome outcome) {
        return outcome.status() == Caller.Outcome.UNTRUSTED
                ? new Finding.Check(host, "certificate")
                        .fault(
                                url + ": " + outcome.text(),
                                "If the site's certificate has changed its authority, start the agent with --ca-file; if it has expired, renew it.")
                : new Finding.Check(host, "link")
                        .fault(
                                url + ": " + outcome.text(),
                                "Check that the server runs, and that no firewall closes its port. If it has moved, start the agent with --server.");
    }

    private static List<Finding> answered(ControlPlane servers, URI url, HttpResponse<String> answer) {
        Finding.Check link = new Finding.Check(servers.host(), "link");
        Caller.Outcome outcome = Caller.answered(answer);
        Instant now = Instant.now();
        List<Finding> findings = new ArrayList<>();
        findings.add(
                outcome.succeeded()
                        ? link.ok(url + " takes its credential.")
                        : outcome.refused()
                                ? link.fault(
                                        url + " refuses its credential, which was revoked or replaced.",
                                        servers.howToJoinAgain())
                                : link.fault(url + ": " + outcome.text(), "Run drover doctor for the cluster."));
        answer.sslSession()
                .flatMap(LinkChecks::certificate)
                .ifPresent(certificate -> findings.add(Finding.ofCertificate(servers.host(), certificate, now)));
        // The header has whole seconds.
        answer.headers()
                .firstValue("Date")
                .map(date -> DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from))
                .ifPresent(there -> findings.add(Finding.ofClock(
                        servers.host(),
                        Duration.ofSeconds(now.getEpochSecond() - there.getEpochSecond()),
                        "that of " + url)));
        return findings;
    }

    private static Optional<X509Certificate> certificate(SSLSession session) {
        try {
            return Optional.of((X509Certificate) session.getPeerCertificates()[0]);
        } catch (SSLPeerUnverifiedException plainHttp) {
            return Optional.empty();
        }
    }
}
