package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;

/**
 * A site whose machine has the ordinary users ann and bob, the system account svc and the expired account gone. They exist only
 * in a mount namespace of its own. Each runs a copy of the distribution, and finds the cluster by the agent's socket.
 */
public final class SharedSite implements AutoCloseable {
    private static final Map<String, Integer> UIDS = Map.of("ann", 58_001, "bob", 58_002, "gone", 58_003, "svc", 951);

    private static final String HOLD = """
            for file in passwd group shadow; do
              cat "/etc/$file" "$ETC/$file.more" > "$ETC/$file" && mount --bind "$ETC/$file" "/etc/$file" || exit
            done
            chmod 600 "$ETC/shadow"
            echo ready; read -r _
            """;

    public final Site site;
    private final Process holder;

    public SharedSite() throws IOException {
        this(Files.createTempDirectory("drover-it-"));
    }

    public SharedSite(Path scratch) throws IOException {
        site = new Site(scratch);
        Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
        Path etc = Files.createDirectory(scratch.resolve("etc"));
        for (var user : UIDS.entrySet()) {
            String name = user.getKey();
            Files.setAttribute(Files.createDirectory(home(name)), "unix:uid", user.getValue());
            append(etc.resolve("passwd.more"), "%s:x:%d:%2$d::%s:/bin/sh".formatted(name, user.getValue(), home(name)));
            append(etc.resolve("group.more"), name + ":x:" + user.getValue() + ":");
            append(etc.resolve("shadow.more"), name + ":!:19000:::::" + (name.equals("gone") ? "1:" : ":"));
        }
        site.run(List.of(
                        "cp",
                        "-r",
                        System.getProperty("drover.distribution") + "/.",
                        scratch.resolve("installed").toString()))
                .ok();
        // The site looks for what it left running by its directory's name, which the holder must therefore not show.
        ProcessBuilder namespace = new ProcessBuilder("unshare", "--mount", "--propagation", "slave", "sh", "-c", HOLD);
        namespace.environment().put("ETC", etc.toString());
        holder = namespace.redirectErrorStream(true).start();
        assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("ready");
        site.behind(
                List.of("nsenter", "--target", Long.toString(holder.pid()), "--mount", "env", "--chdir=" + scratch));
    }

    public static void assumeRoot() {
        assumeTrue(Site.ROOT, "Only root can run jobs as two users. Run this test as root.");
    }

    private static void append(Path file, String line) throws IOException {
        Files.writeString(file, line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    public Path home(String user) {
        return site.scratch.resolve(user);
    }

    /** A shell command of that user's, in their home. */
    public Result as(String user, String shell) {
        return site.run(List.of(
                "setpriv",
                "--reuid=" + user,
                "--regid=" + user,
                "--clear-groups",
                "env",
                "-u",
                "DROVER_CONFIG",
                "HOME=" + home(user),
                "XDG_CACHE_HOME=/nonexistent",
                "PATH=" + site.scratch.resolve("installed/bin") + ":/usr/bin:/bin",
                "DROVER_SOCKET=" + Joining.socket(site),
                "sh",
                "-c",
                "cd && " + shell));
    }

    /** With a token from the host, as the user's own programs would get one. */
    public Api api(String user) {
        return site.api()
                .withToken(site.api()
                        .withToken(Joining.credential(site))
                        .post("/v1/agents/local/users/" + user + "/token")
                        .get("token")
                        .asText());
    }

    @Override
    public void close() throws IOException {
        try {
            site.close();
        } finally {
            holder.getOutputStream().close();
            holder.onExit().join();
        }
    }
}
