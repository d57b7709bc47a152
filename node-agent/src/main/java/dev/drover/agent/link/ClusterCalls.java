package dev.drover.agent.link;

import dev.drover.agent.work.Cluster;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The calls that an agent makes beside its link. */
final class ClusterCalls implements Cluster {
    /** Beyond a minute for each GiB: the server flushes the file before it answers. */
    private static final Duration UPLOAD_DEADLINE = Duration.ofMinutes(5);

    private final ControlPlane server;
    private final Membership membership;
    private final HttpClient client;

    ClusterCalls(ControlPlane server, Membership membership, HttpClient client) {
        this.server = server;
        this.membership = membership;
        this.client = client;
    }

    @Override
    public String id() throws IOException {
        return Optional.ofNullable(membership.clusterId())
                .orElseThrow(() -> new IOException("this host has not joined a cluster"));
    }

    @Override
    public InputStream image(String sha256) throws IOException {
        return server.image(sha256);
    }

    @Override
    public void saveDisk(String vm, long operation, Path qcow2) throws IOException {
        List<String> faults = new ArrayList<>();
        for (URI url : server.urls()) {
            HttpResponse<String> answer;
            try {
                answer = put(url.resolve(AgentProtocol.savedDiskPath(server.host(), vm, operation)), qcow2);
            } catch (IOException e) {
                faults.add(url + ": " + e);
                continue;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the upload was called off");
            }
            if (answer.statusCode() / 100 == 2) {
                return;
            }
            faults.add(Caller.field(answer.body(), "detail").orElse("the server answered HTTP " + answer.statusCode()));
            if (answer.statusCode() / 100 == 4) {
                break;
            }
        }
        throw new IOException(String.join("; ", faults));
    }

    private HttpResponse<String> put(URI url, Path file) throws IOException, InterruptedException {
        return client.send(
                HttpRequest.newBuilder(url)
                        .version(HttpClient.Version.HTTP_1_1)
                        .header("Authorization", server.authorization())
                        .timeout(UPLOAD_DEADLINE.plusMinutes(Files.size(file) >> 30))
                        .PUT(HttpRequest.BodyPublishers.ofFile(file))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Connecting a datagram socket sends nothing; it only has the kernel choose a route. */
    @Override
    public InetAddress ownAddress() throws IOException {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(
                    InetAddress.getByName(server.urls().get(0).getHost()), 9));
            return probe.getLocalAddress();
        }
    }
}
