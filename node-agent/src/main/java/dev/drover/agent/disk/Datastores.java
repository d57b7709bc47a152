package dev.drover.agent.disk;

import dev.drover.agent.work.Cluster;
import dev.drover.protocol.Finding;
import dev.drover.protocol.agent.Blueprint;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The datastores that this host has, by name. */
public final class Datastores implements AutoCloseable {
    private final Datastore local;
    private final Cluster cluster;
    private final NavigableMap<String, Mount> mounts = new TreeMap<>();

    public Datastores(Datastore local, List<Share> shares, Cluster cluster) throws InterruptedException {
        this.local = local;
        this.cluster = cluster;
        shares.forEach(share -> mounts.put(
                share.name(),
                new Mount(share, local.root().resolve("datastores").resolve(share.name()))));
        mounts.values().forEach(Mount::watch);
        for (Mount mount : mounts.values()) {
            mount.awaitFirstLook();
        }
    }

    /** The mark of each shared one that is within reach. */
    public NavigableMap<String, String> marks() {
        NavigableMap<String, String> marks = new TreeMap<>();
        mounts.forEach((name, mount) -> mount.id().ifPresent(id -> marks.put(name, id)));
        return marks;
    }

    public List<Finding> findings(String host) {
        return mounts.values().stream()
                .flatMap(mount -> mount.finding(new Finding.Check(host, "datastore")).stream())
                .toList();
    }

    /** With no name, the local one. */
    public Datastore open(@Nullable String name) throws IOException {
        if (name == null) {
            return local;
        }
        Mount mount = mounts.get(name);
        if (mount == null) {
            throw new IOException(
                    "this host has no datastore " + name + "; start its agent with --datastore " + name + "=PATH");
        }
        String id = cluster.id();
        if (!id.matches("[\\w-]{1,100}")) {
            throw new IOException("the cluster's id cannot name a directory");
        }
        return mount.open(id);
    }

    public Datastore of(Blueprint vm) throws IOException {
        return open(vm.spec().sharedDatastore());
    }

    @Override
    public void close() {
        mounts.values().forEach(Mount::close);
    }
}
