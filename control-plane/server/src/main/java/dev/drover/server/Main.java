package dev.drover.server;

import static java.util.Objects.requireNonNull;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.postgres.PrivatePostgres;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Variables;
import dev.drover.server.auth.Identity;
import dev.drover.server.notice.NoticeFlags;
import dev.drover.server.notice.Notifier;
import dev.drover.server.oidc.ProviderFlags;
import dev.drover.server.oidc.ProviderSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code drover server}. Ending it at any instant is safe. */
@Command(
        name = "drover server",
        description = "Runs one control-plane node.",
        sortOptions = false,
        footer = "%nExample:%n  drover server --data-dir /var/lib/drover --port 7420")
public final class Main implements Callable<Integer> {

    @Option(
            names = "--data-dir",
            required = true,
            paramLabel = "DIR",
            description = "Holds the admin's token, the images and the private PostgreSQL.")
    private Path dataDirectory = Path.of("");

    @Option(
            names = "--address",
            paramLabel = "HOST",
            description =
                    "The name or IP address at which others reach it (default: 127.0.0.1). Any but loopback is TLS.")
    private String address = "127.0.0.1";

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "Listen on this address, or with 0.0.0.0 on all (default: --address).")
    private @Nullable String bind;

    @Option(names = "--port", paramLabel = "N", description = "The API's port (default: 7420).")
    private int port = 7420;

    @Option(
            names = "--cluster-port",
            paramLabel = "N",
            description = "The port for the other servers (default: any that is free).")
    private int clusterPort;

    @Option(names = "--tls", description = "Serve the API over TLS on loopback too.")
    private boolean tls;

    @Option(
            names = "--tls-certificate",
            paramLabel = "FILE",
            description =
                    "The site's own certificate and its chain, as PEM (default: one from the cluster's authority).")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "That certificate's key, as PEM.")
    private @Nullable Path key;

    @Option(
            names = "--database-url",
            paramLabel = "URL",
            defaultValue = "${env:DROVER_DATABASE_URL}",
            description =
                    "postgresql://USER:PASSWORD@HOST/NAME. DROVER_DATABASE_URL keeps it out of process lists. Without it, the server runs a private PostgreSQL.")
    private @Nullable String databaseUrl;

    @Option(
            names = "--wake-command",
            paramLabel = "COMMAND",
            description = "A shell command that wakes the host named in $DROVER_HOST, for those without Wake-on-LAN.")
    private @Nullable String wakeCommand;

    @Option(
            names = "--fence-command",
            paramLabel = "COMMAND",
            description =
                    "A shell command that powers off the down host named in $DROVER_HOST, and exits 0 only once it is off.")
    private @Nullable String fenceCommand;

    @CommandLine.Mixin
    private NoticeFlags notices = new NoticeFlags();

    @CommandLine.Mixin
    private ProviderFlags signIn = new ProviderFlags();

    @Option(
            names = "--rebuild-catalog",
            description = "Derive the lists and the feed afresh from the journal before serving.")
    private boolean rebuildCatalog;

    @Option(
            names = "--restored",
            description =
                    "The database came from a backup: move its counters ahead and pause the scheduler. Give it once.")
    private boolean restored;

    @Option(
            names = "--only-server",
            description =
                    "The cluster's other servers are gone for good: take images with no second copy. Give it once.")
    private boolean onlyServer;

    @Option(
            names = "--upgrade-database",
            description =
                    "Move the private database to the newest PostgreSQL that is installed, keep the old copy, and exit.")
    private boolean upgradeDatabase;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        try {
            Variables.check(System.getenv());
        } catch (RefusedException e) {
            System.exit(fail(e.refusal().detail(), 2));
        }
        if (Variables.logsAsJson(System.getenv()) && System.getProperty("logback.configurationFile") == null) {
            System.setProperty("logback.configurationFile", "logback-json.xml");
        }
        System.exit(new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((e, given) -> fail(e.getMessage() + ". See drover server --help.", 2))
                .execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        if (port < 1 || port > 65_535 || clusterPort < 0 || clusterPort > 65_535 || port == clusterPort) {
            return fail("--port or --cluster-port is out of range. Give each its own number from 1 to 65535.", 2);
        }
        if ((certificate == null) != (key == null)) {
            return fail("--tls-certificate and --tls-key go together. Give both, or neither.", 2);
        }
        // A shell takes a blank command as one that succeeds, which would vouch for a host that still runs.
        if (fenceCommand != null && fenceCommand.isBlank()) {
            return fail("--fence-command is blank. Give the command, or leave the flag out.", 2);
        }
        if (wakeCommand != null && wakeCommand.isBlank()) {
            return fail("--wake-command is blank. Give the command, or leave the flag out.", 2);
        }
        Notifier.Channels channels;
        ProviderSettings provider;
        try {
            channels = notices.channels();
            provider = signIn.settings();
        } catch (CannotStartException e) {
            return fail(e.getMessage(), 2);
        }
        try {
            DataDirectory directory = DataDirectory.claim(dataDirectory);
            try (FileLock held = directory.lock()) {
                if (upgradeDatabase) {
                    System.out.println(directory.privatePostgres().upgrade());
                    return 0;
                }
                Identity own = certificate == null || key == null ? null : Identity.read(certificate, key);
                return fail(
                        serve(
                                directory,
                                Settings.checked(
                                        address,
                                        bind,
                                        port,
                                        clusterPort,
                                        tls,
                                        own,
                                        wakeCommand,
                                        fenceCommand,
                                        channels,
                                        provider)),
                        1);
            }
        } catch (CannotStartException e) {
            return fail(e.getMessage(), 1);
        } catch (IOException | UncheckedIOException e) {
            return fail(
                    "The data directory cannot be used: " + e + ". Check its path, its owner and its free space.", 1);
        }
    }

    /** Returns, with the reason, only if the server can no longer do its work. A rewind has it start afresh. */
    private String serve(DataDirectory directory, Settings settings) throws IOException, InterruptedException {
        ProgressFile progress = new ProgressFile(directory.own().resolve("progress.json"));
        boolean external = databaseUrl != null && !databaseUrl.isBlank();
        PrivatePostgres postgres = external ? null : directory.privatePostgres();
        for (Set<Settings.Repair> repairs = repairs(); ; ) {
            Server.End end;
            try {
                DatabaseAddress database = postgres == null
                        ? DatabaseAddress.parse(requireNonNull(databaseUrl))
                        : postgres.ensureRunning();
                try (Server server = new Server(directory, settings, database, postgres, progress, repairs)) {
                    end = server.run();
                }
            } catch (CannotStartException e) {
                if (postgres != null) {
                    postgres.stop();
                }
                throw e;
            }
            if (end.fatal() != null) {
                return end.fatal();
            }
            repairs = end.repairs();
        }
    }

    private Set<Settings.Repair> repairs() {
        Set<Settings.Repair> repairs = EnumSet.noneOf(Settings.Repair.class);
        if (rebuildCatalog) {
            repairs.add(Settings.Repair.REBUILD_CATALOG);
        }
        if (onlyServer) {
            repairs.add(Settings.Repair.ONLY_SERVER);
        }
        if (restored) {
            repairs.add(Settings.Repair.RESTORE);
        }
        return repairs;
    }

    private static int fail(@Nullable String message, int status) {
        System.err.println("drover: " + message);
        return status;
    }
}
