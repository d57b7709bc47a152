package dev.drover.agent.vm;

import dev.drover.agent.disk.Share;
import dev.drover.agent.work.Cluster;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How this host runs VMs.
 *
 * @param libvirt {@code auto}, {@code private}, {@code off} or a URI
 * @param accelerator {@code auto}, {@code kvm} or {@code tcg}
 * @param leanStart {@code auto}, {@code on} or {@code off}
 * @param starts how many domains may be starting at once
 */
public record VmSettings(
        String libvirt,
        String accelerator,
        List<Share> datastores,
        String leanStart,
        double cpuOvercommit,
        double diskOvercommit,
        int starts,
        Incoming incoming) {

    /**
     * Where migrating guests come in.
     *
     * @param address by default, the one from which this host reaches the servers
     */
    public record Incoming(@Nullable String address, int firstPort, int lastPort) {
        /** It may wait for a name server. */
        public InetAddress findAddress(Cluster cluster) throws IOException {
            return address == null ? cluster.ownAddress() : InetAddress.getByName(address);
        }
    }
}
