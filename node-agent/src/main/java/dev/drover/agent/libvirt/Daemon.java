package dev.drover.agent.libvirt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A libvirt daemon that the agent connects to. */
interface Daemon {

    /** The {@code --libvirt} setting that names it. */
    String setting();

    /** Starts it if that is Drover's to do, and returns its URI. */
    String reach() throws IOException, InterruptedException;

    /** Called before each use, to put back whatever a running daemon needs of the agent. */
    default void mend() throws IOException {}

    /** What an operator can do when it does not answer. */
    String remedy();

    /** Where the daemon keeps what a domain's QEMU prints. */
    Path qemuLog(String domain);

    /** Drops what the daemon keeps of a domain that is gone. */
    default void forget(String domain) throws IOException {}

    /** Stops it if that is Drover's to do. */
    default void stop() throws IOException, InterruptedException {}

    /** The Unix socket behind a local URI. */
    static Hypervisor.Endpoint endpoint(String uri) throws IOException {
        boolean session = isSession(uri);
        Matcher named = Pattern.compile("[?&]socket=([^&]+)").matcher(uri);
        if (named.find()) {
            return new Hypervisor.Endpoint(
                    Path.of(URLDecoder.decode(named.group(1).replace("+", "%2B"), UTF_8)), session);
        }
        String run = session
                ? requireNonNullElse(System.getenv("XDG_RUNTIME_DIR"), System.getProperty("user.home") + "/.cache")
                : "/run";
        return Stream.of("virtqemud-sock", "libvirt-sock")
                .map(name -> Path.of(run, "libvirt", name))
                .filter(Files::exists)
                .findFirst()
                .map(socket -> new Hypervisor.Endpoint(socket, session))
                .orElseThrow(() -> new IOException(
                        "its libvirtd's socket cannot be found; name it in --libvirt with ?socket=PATH"));
    }

    private static boolean isSession(String uri) {
        return uri.matches("[^?]*/session(\\?.*)?");
    }

    /** One that someone else starts and stops. */
    record External(String setting) implements Daemon {
        @Override
        public String reach() {
            return setting;
        }

        @Override
        public Path qemuLog(String domain) {
            String cache =
                    requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache");
            return Path.of(isSession(setting) ? cache + "/libvirt/qemu/log" : "/var/log/libvirt/qemu", domain + ".log");
        }

        @Override
        public String remedy() {
            return "Check that it runs and lets this user in, or start the agent with --libvirt private.";
        }
    }
}
