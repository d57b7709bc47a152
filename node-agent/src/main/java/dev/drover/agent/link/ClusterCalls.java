package dev.drover.agent.link;

import dev.drover.agent.job.transfer.ArchiveStore;
import dev.drover.agent.work.Cluster;
import dev.drover.protocol.WebSocketChannel;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.DatagramSocket;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The calls that an agent makes beside its link. */
final class ClusterCalls implements Cluster, ArchiveStore {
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
        return server.download(AgentProtocol.imagePath(server.host(), sha256));
    }

    @Override
    public InputStream inputs(Attempt attempt) throws IOException {
        return server.download(AgentProtocol.filesPath(server.host(), attempt, "inputs"));
    }

    @Override
    public void deliver(Attempt attempt, Path outputs) throws IOException {
        upload(AgentProtocol.filesPath(server.host(), attempt, "outputs"), outputs);
    }

    @Override
    public void saveDisk(String vm, long operation, Path qcow2) throws IOException {
        upload(AgentProtocol.savedDiskPath(server.host(), vm, operation), qcow2);
    }

    @Override
    public WebSocketChannel stream(String ticket) throws IOException {
        List<String> faults = new ArrayList<>();
        for (URI url : server.urls()) {
            try {
                return WebSocketChannel.open(
                        client.newWebSocketBuilder()
                                .header("Authorization", server.authorization())
                                .connectTimeout(ControlPlane.CONNECT_DEADLINE),
                        server.socket(url, AgentProtocol.streamPath(server.host(), ticket)));
            } catch (IOException e) {
                faults.add(url + ": " + e);
            }
        }
        throw new IOException(String.join("; ", faults));
    }

    private void upload(String path, Path file) throws IOException {
        List<String> faults = new ArrayList<>();
        boolean reached = false;
        for (URI url : server.urls()) {
            HttpResponse<String> answer;
            try {
                answer = put(URI.create(server.base(url) + path), file);
            } catch (IOException e) {
                faults.add(url + ": " + e);
                reached |= !(e instanceof ConnectException || e instanceof HttpConnectTimeoutException);
                continue;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the upload was called off");
            }
            if (answer.statusCode() / 100 == 2) {
                return;
            }
            faults.add(Caller.field(answer.body(), "detail").orElse("the server answered HTTP " + answer.statusCode()));
            reached = true;
            if (answer.statusCode() == HttpURLConnection.HTTP_ENTITY_TOO_LARGE) {
                throw new ArchiveStore.NoRoomException(String.join("; ", faults));
            } else if (Caller.answered(answer).refused()) {
                throw new ArchiveStore.RefusedException(String.join("; ", faults));
            }
        }
        String all = String.join("; ", faults);
        throw reached ? new IOException(all) : new ArchiveStore.UnreachableException(all);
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
