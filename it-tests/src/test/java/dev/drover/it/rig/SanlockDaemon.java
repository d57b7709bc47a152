package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.api.lockspace.LeaseArea;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A real sanlock daemon with no watchdog, as one host. It keeps its socket and its log in the site's scratch directory. */
public final class SanlockDaemon implements AutoCloseable {
    public static final int OWNED = -243;
    public static final int SHARED = -11;
    private static final String PROGRAM = "/usr/sbin/sanlock";
    private static final Pattern DONE = Pattern.compile(" done (-?\\d+)");

    private final Site site;
    private final String runDirectory;
    private final Process daemon;
    /** The daemon kills its holders, so the tests' own process must never be one. */
    private final Process holder;

    public SanlockDaemon(Site site, String name) throws IOException {
        this.site = site;
        Path directory = Files.createDirectory(site.scratch.resolve(name));
        runDirectory = "SANLOCK_RUN_DIR=" + directory;
        String start = "exec " + PROGRAM + " daemon -D -w 0 -h 0 -l 0 -L -1 -S -1 -U $(id -un) -G $(id -gn) -e " + name;
        // Whatever its flags say, it opens /var/log/sanlock.log, and root can.
        daemon = start(
                directory.resolve("daemon.log"),
                Site.ROOT
                        ? List.of("unshare", "-m", "sh", "-c", "mount --bind . /var/log && " + start)
                        : List.of("sh", "-c", start));
        Site.eventually().until(() -> {
            assertThat(daemon.isAlive())
                    .as(() -> Site.read(directory.resolve("daemon.log")))
                    .isTrue();
            return client("gets").status() == 0;
        });
        holder = start(
                directory.resolve("holder.log"), List.of(PROGRAM, "client", "command", "-c", "/bin/sleep", "3600"));
        Site.eventually().until(() -> client("status").out().contains("p " + holder.pid()));
    }

    /** Runs {@code sanlock direct}, which needs no daemon. */
    public static String direct(Site site, String... arguments) {
        return site.run(Stream.concat(Stream.of(PROGRAM, "direct"), Stream.of(arguments))
                        .toList())
                .ok();
    }

    /** Has the tool make a file that holds a lockspace with T = 1 s, and after it these leases. */
    public static void format(
            Site site, Path file, String lockspace, int sectorBytes, int mebibytes, String... leases) {
        site.run(List.of("truncate", "-s", mebibytes * (1 + leases.length) + "M", file.toString()))
                .ok();
        direct(
                site,
                "init",
                "-s",
                lockspace + ":0:" + file + ":0",
                "-o",
                "1",
                "-Z",
                "" + sectorBytes,
                "-A",
                mebibytes + "M");
        for (int i = 0; i < leases.length; i++) {
            direct(
                    site,
                    "init",
                    "-r",
                    lockspace + ":" + leases[i] + ":" + file + ":" + (((i + 1L) * mebibytes) << 20),
                    "-Z",
                    "" + sectorBytes,
                    "-A",
                    mebibytes + "M");
        }
    }

    /** By the timestamp in its slot, which is of the monotonic clock that all hosts of a test share. */
    public static long secondsSinceRenewal(Site site, String lockspace, int hostId, LeaseArea area) {
        Matcher stamp = Pattern.compile("(?m)^timestamp (\\d+)")
                .matcher(direct(site, "read_leader", "-s", lockspace + ":" + hostId + ":" + area));
        assertThat(stamp.find()).isTrue();
        assertThat(stamp.group(1))
                .as("the timestamp of a slot that was never left")
                .isNotEqualTo("0");
        return TimeUnit.NANOSECONDS.toSeconds(System.nanoTime()) - Long.parseLong(stamp.group(1));
    }

    public void join(String lockspace, int hostId, LeaseArea area) {
        assertThat(code(client("add_lockspace", "-s", lockspace + ":" + hostId + ":" + area, "-o", "1")))
                .isZero();
    }

    public void leave(String lockspace, int hostId, LeaseArea area) {
        assertThat(code(client("rem_lockspace", "-s", lockspace + ":" + hostId + ":" + area)))
                .isZero();
    }

    /** Such as LIVE, or nothing for a host that it does not list. */
    public String stateOf(String lockspace, int hostId) {
        Matcher line = Pattern.compile("(?m)^s " + lockspace + ":.*\\n(?:h .*\\n)*?h " + hostId + " .* (\\w+)$")
                .matcher(client("gets", "-h", "1").out());
        return line.find() ? line.group(1) : "";
    }

    /** Gives sanlock's code, 0 for success. The lease is {@code LOCKSPACE:NAME:PATH:OFFSET}. */
    public int acquire(String lease, boolean shared) {
        return code(client("acquire", "-r", lease + (shared ? ":SH" : ""), "-p", "" + holder.pid()));
    }

    public int release(String lease) {
        return code(client("release", "-r", lease, "-p", "" + holder.pid()));
    }

    /** As if its machine lost power: nothing is released. */
    public void crash() {
        daemon.destroyForcibly().onExit().join();
        holder.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        crash();
    }

    private Process start(Path log, List<String> command) throws IOException {
        return new ProcessBuilder(inItsEnvironment(command))
                .directory(log.getParent().toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    private Result client(String... arguments) {
        return site.run(inItsEnvironment(Stream.concat(Stream.of(PROGRAM, "client"), Stream.of(arguments))
                .toList()));
    }

    private List<String> inItsEnvironment(List<String> command) {
        return Stream.concat(Stream.of("env", runDirectory, "SANLOCK_PRIVILEGED=0"), command.stream())
                .toList();
    }

    /** Its exit status is only 0 or 1. */
    private static int code(Result result) {
        Matcher done = DONE.matcher(result.out() + result.err());
        assertThat(done.find()).as("%s", result).isTrue();
        return Integer.parseInt(done.group(1));
    }
}
