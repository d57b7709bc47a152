package dev.drover.agent.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.jna.Memory;
import com.sun.jna.NativeLong;
import dev.drover.agent.work.Libc;
import dev.drover.protocol.api.network.NetworkSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The host's network interfaces. It asks the kernel for each interface's driver, since /sys may show another network namespace. */
public final class Interfaces {
    private static final Logger LOG = LoggerFactory.getLogger(Interfaces.class);
    private static final int AF_INET = 2;
    private static final int SOCK_DGRAM = 2;
    private static final NativeLong SIOCETHTOOL = new NativeLong(0x8946);
    private static final int ETHTOOL_GDRVINFO = 3;
    private static final int IFNAMSIZ = 16;

    private Interfaces() {}

    /** Those that the site has made. */
    public static List<String> bridges() {
        return list((name, driver) -> driver.equals("bridge") && !name.matches(NetworkSpec.OWN_BRIDGE));
    }

    /** Those that can carry a VLAN. The ports of guests and containers are left out, as they come and go. */
    public static List<String> uplinks() {
        return list((name, driver) ->
                !driver.matches("|tun|802\\.1Q.*") && !name.matches("(veth|cali|lxc).*|d[nd]\\p{XDigit}{10}"));
    }

    private static List<String> list(BiPredicate<String, String> byNameAndDriver) {
        int socket = Libc.C.socket(AF_INET, SOCK_DGRAM | Libc.CLOSE_ON_EXEC, 0);
        try {
            return all().stream()
                    .filter(name ->
                            name.matches(NetworkSpec.INTERFACE) && byNameAndDriver.test(name, driver(socket, name)))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            LOG.debug("Cannot list the network interfaces", e);
            return List.of();
        } finally {
            Libc.C.close(socket);
        }
    }

    static List<String> all() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/net/dev"), ISO_8859_1).stream()
                .filter(line -> line.contains(":"))
                .map(line -> line.substring(0, line.indexOf(':')).strip())
                .toList();
    }

    private static String driver(int socket, String name) {
        try (Memory request = new Memory(64);
                Memory driver = new Memory(256)) {
            request.clear();
            driver.clear();
            driver.setInt(0, ETHTOOL_GDRVINFO);
            request.setString(0, name, "US-ASCII");
            request.setPointer(IFNAMSIZ, driver);
            return Libc.C.ioctl(socket, SIOCETHTOOL, request) == 0 ? driver.getString(Integer.BYTES, "US-ASCII") : "";
        }
    }
}
