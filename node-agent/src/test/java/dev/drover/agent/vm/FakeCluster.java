package dev.drover.agent.vm;

import dev.drover.agent.work.Cluster;
import dev.drover.protocol.WebSocketChannel;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A control plane that has one image, and keeps what is uploaded. */
final class FakeCluster implements Cluster {
    final AtomicInteger fetches = new AtomicInteger();
    final Map<Long, String> saved = new ConcurrentHashMap<>();
    volatile Callable<InputStream> source = () -> new ByteArrayInputStream(TestHost.CONTENT);

    @Override
    public String id() {
        return "site";
    }

    @Override
    public InputStream image(String sha256) throws IOException {
        fetches.incrementAndGet();
        try {
            return source.call();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    @Override
    public void saveDisk(String vm, long operation, Path qcow2) throws IOException {
        saved.put(operation, Files.readString(qcow2, StandardCharsets.ISO_8859_1));
    }

    @Override
    public InetAddress ownAddress() {
        return InetAddress.getLoopbackAddress();
    }

    @Override
    public WebSocketChannel stream(String ticket) throws IOException {
        throw new IOException("no user waits");
    }
}
