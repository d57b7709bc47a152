package dev.drover.agent.lease;

import dev.drover.agent.sanlock.Sanlock;
import dev.drover.protocol.agent.LockspaceOrder;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.nio.file.Path;
import java.util.List;

/** A lockspace in a real file, with T = 1 s and W = 10 s, and the leases a and b. */
public record Space(String name, Path file) {
    private static final long MIB = 1 << 20;

    public static Space format(Path directory, String name) throws Exception {
        Space space = new Space(name, directory.resolve(name + ".leases"));
        Sanlock sanlock = new Sanlock();
        Geometry geometry =
                sanlock.formatLockspace(name, space.area(), 512, null, 1).geometry();
        for (String lease : List.of("a", "b")) {
            sanlock.formatLease(
                    space.exclusive(lease).name(), space.exclusive(lease).area(), geometry);
        }
        return space;
    }

    public LeaseArea area() {
        return new LeaseArea(file.toString(), 0);
    }

    public LeaseUse exclusive(String lease) {
        return new LeaseUse(
                name + "/" + lease, false, new LeaseArea(file.toString(), (1 + lease.charAt(0) - 'a') * MIB));
    }

    public LeaseUse shared(String lease) {
        return new LeaseUse(name + "/" + lease, true, exclusive(lease).area());
    }

    public LockspaceOrder.Join join(long serial, int hostId) {
        return new LockspaceOrder.Join(name, serial, area(), hostId, 1, 10);
    }

    public List<Integer> takenHostIds() throws Exception {
        return new Sanlock().inspectLockspace(name, area()).takenHostIds();
    }

    public Sanlock.LeaseInfo onDisk(String lease) throws Exception {
        return new Sanlock()
                .inspectLease(exclusive(lease).name(), exclusive(lease).area());
    }
}
