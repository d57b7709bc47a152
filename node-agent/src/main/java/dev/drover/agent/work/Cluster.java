package dev.drover.agent.work;

import dev.drover.protocol.WebSocketChannel;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.file.Path;

/** What a runner needs of the control plane, beyond its orders. Each call blocks, and has deadlines of its own. */
public interface Cluster {
    /** Known once any order has come. */
    String id() throws IOException;

    /** An image's bytes, from the first server that has them. */
    InputStream image(String sha256) throws IOException;

    /** Hands over the file for a VM's operation. If it is refused, the exception has the server's words. */
    void saveDisk(String vm, long operation, Path qcow2) throws IOException;

    /** The way to the user who waits with this ticket. */
    WebSocketChannel stream(String ticket) throws IOException;

    /** The address from which this host reaches the servers. */
    InetAddress ownAddress() throws IOException;
}
