package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The databases that sites have, and what stands before them. */
class DatabasesIT {
    private static final String NAME = "模拟-é";

    private static void assertRefused(String url, String... words) throws IOException {
        try (Site site = new Site()) {
            Result refused = site.local("server", "--port", "" + freePort(), "--database-url", url);
            assertThat(refused.status()).isEqualTo(1);
            assertThat(refused.err()).contains(words).doesNotContain("\tat ");
        }
    }

    private static void assertWorks(String url) throws IOException {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off", "--database-url", url).api();
            api.awaitJob(api.submit("true", "name", NAME), "succeeded");
            assertThat(api.list("/v1/jobs"))
                    .map(job -> job.at("/spec/name").asText())
                    .containsExactly(NAME);
        }
    }

    private static String create(Servers servers, String name, String how) throws SQLException {
        execute(servers, "CREATE DATABASE " + name + " " + how);
        return servers.databaseUrl().replaceFirst("postgres$", name);
    }

    private static void execute(Servers servers, String sql) throws SQLException {
        try (Connection admin = DatabaseAddress.parse(servers.databaseUrl()).connect();
                Statement statement = admin.createStatement()) {
            statement.execute(sql);
        }
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Test
    void anEncodingThatCannotHoldEveryNameIsRefused() throws Exception {
        try (Servers servers = new Servers()) {
            assertRefused(
                    create(servers, "latin", "ENCODING 'LATIN1' TEMPLATE template0"),
                    "encoding LATIN1",
                    "CREATE DATABASE");
        }
    }

    @Test
    @Tag("full")
    void oneThatConvertsNothingWorks() throws Exception {
        try (Servers servers = new Servers()) {
            assertWorks(create(servers, "bytes", "ENCODING 'SQL_ASCII' TEMPLATE template0"));
        }
    }

    @Test
    @Tag("full")
    void aStandbyIsPassedOverOrRefused() throws Exception {
        try (Servers servers = new Servers();
                Site second = new Site()) {
            Path home = Files.createDirectories(second.data.resolve("postgres"));
            Path first = servers.client.data.resolve("postgres");
            second.run(List.of(
                            "sh",
                            "-ec",
                            "pg_basebackup -d \"$0\" -c fast -R -D \"$1/data\"; cp -p \"$2/password\" \"$1\"; chown -R --reference=\"$2/data\" \"$1/data\"",
                            servers.databaseUrl(),
                            home.toString(),
                            first.toString()))
                    .ok();
            PrivatePostgres standby =
                    PrivatePostgres.in(home, second.scratch.resolve("pid"), second.scratch.resolve("log"));
            try {
                standby.ensureRunning();
                assertRefused(second.databaseUrl(), "is a primary", "standbys");
                assertWorks(second.databaseUrl()
                        .replaceFirst(
                                "/postgres$",
                                ",127.0.0.1:"
                                        + URI.create(servers.databaseUrl()).getPort() + "/postgres"));
            } finally {
                standby.stop();
            }
        }
    }

    @Test
    @Tag("full")
    void pgBouncerWorksInSessionModeAndIsRefusedInAnother() throws Exception {
        try (Servers servers = new Servers()) {
            URI direct = URI.create(servers.databaseUrl());
            int port = freePort();
            Path users = Files.writeString(
                    servers.client.scratch.resolve("users"),
                    '"' + direct.getUserInfo().replace(":", "\" \"") + "\"\n");
            Path settings = Files.writeString(
                    servers.client.scratch.resolve("pgbouncer.ini"), """
                [databases]
                session = host=127.0.0.1 port=%1$d dbname=postgres pool_mode=session
                transaction = host=127.0.0.1 port=%1$d dbname=postgres pool_mode=transaction
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %2$d
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = %3$s
                """.formatted(direct.getPort(), port, users));
            Files.setPosixFilePermissions(servers.client.scratch, PosixFilePermissions.fromString("rwx--x--x"));
            Path log = servers.client.scratch.resolve("pgbouncer.log");
            Process pool = new ProcessBuilder(
                            "sh",
                            "-c",
                            "PATH=$PATH:/usr/sbin; exec pgbouncer " + (Site.ROOT ? "-u nobody " : "") + settings)
                    .redirectError(log.toFile())
                    .start();
            try {
                eventually().untilAsserted(() -> assertThat(Site.read(log)).contains("process up"));
                String url = "postgresql://" + direct.getUserInfo() + "@127.0.0.1:" + port + "/";
                assertRefused(url + "transaction", "pool_mode to session");
                assertWorks(url + "session");
            } finally {
                pool.destroyForcibly().waitFor();
            }
        }
    }

    /** The programs of a major version that is newer than the machine's own. */
    private static String newerPostgres(Site site) {
        if (System.getenv("NEWER_POSTGRES_BIN") != null) {
            return System.getenv("NEWER_POSTGRES_BIN");
        }
        assumeTrue(
                site.run(List.of("sh", "-c", "command -v micromamba")).status() == 0,
                "This needs a second version of PostgreSQL. Set NEWER_POSTGRES_BIN, or install micromamba");
        // PostgreSQL's account must be able to run it.
        Path prefix = site.scratch.resolve("postgresql");
        site.run(List.of(
                        "sh",
                        "-ec",
                        "umask 022; chmod 711 .; micromamba create -y -q -r mamba -p \"$0\" -c conda-forge postgresql=18",
                        prefix.toString()))
                .ok();
        return prefix + "/bin";
    }

    @Test
    @Tag("full")
    void thePrivateDatabaseCrossesAMajorVersionUnderRunningWork() throws Exception {
        try (Site site = new Site()) {
            Api api = site.start("--libvirt", "off").api();
            String newer = newerPostgres(site);
            String running = api.submit("until [ -e " + site.scratch + "/enough ]; do sleep 0.2; done", "name", NAME);
            api.awaitJob(running, "running");
            Path version = site.data.resolve("postgres/data/PG_VERSION");
            String old = Site.read(version).strip();
            site.environment.put("DROVER_POSTGRES_BIN", newer);
            assertThat(site.local("server", "--upgrade-database").err()).contains("Another server is already running");
            site.kill("server");

            assertThat(site.local("server", "--upgrade-database").ok()).contains("has moved from PostgreSQL " + old);
            assertThat(Integer.parseInt(Site.read(version).strip())).isGreaterThan(Integer.parseInt(old));
            assertThat(site.data.resolve("postgres").toFile().list())
                    .containsExactlyInAnyOrder("data", "data." + old, "password");
            assertThat(site.local("server", "--upgrade-database").ok()).contains("Nothing was changed");
            // As after a crash between the two renames.
            Files.move(version.getParent(), site.data.resolve("postgres/data.whole"));

            site.local("up").ok();
            Files.createFile(site.scratch.resolve("enough"));
            assertThat(api.awaitJob(running, "succeeded").at("/spec/name").asText())
                    .isEqualTo(NAME);
            assertThat(api.awaitJob(api.submit("true"), "succeeded").get("id").asText())
                    .isEqualTo("2");
        }
    }
}
