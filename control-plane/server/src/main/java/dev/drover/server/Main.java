package dev.drover.server;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.DatabaseAddress;
import dev.drover.persistence.postgres.PrivatePostgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code drover server}. It has no orderly shutdown to get wrong: ending it at any instant is safe. */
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
            description = "Holds the tokens, the images and the private PostgreSQL.")
    private Path dataDirectory = Path.of("");

    @Option(names = "--port", paramLabel = "N", description = "The API's port on 127.0.0.1 (default: 7420).")
    private int port = 7420;

    @Option(
            names = "--database-url",
            paramLabel = "URL",
            defaultValue = "${env:DROVER_DATABASE_URL}",
            description =
                    "postgresql://USER:PASSWORD@HOST/NAME. DROVER_DATABASE_URL keeps it out of process lists. Without it, the server runs a private PostgreSQL.")
    private @Nullable String databaseUrl;

    @Option(
            names = "--rebuild-catalog",
            description = "Derive the lists and the feed afresh from the journal before serving.")
    private boolean rebuildCatalog;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((e, given) -> fail(e.getMessage() + ". See drover server --help.", 2))
                .execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        if (port < 1 || port > 65_535) {
            return fail("--port is " + port + ". Give a number from 1 to 65535.", 2);
        }
        try {
            DataDirectory directory = DataDirectory.claim(dataDirectory);
            try (FileLock held = directory.lock()) {
                checkPort();
                return fail(start(directory).run(), 1);
            }
        } catch (CannotStartException e) {
            return fail(e.getMessage(), 1);
        } catch (IOException e) {
            return fail(
                    "The data directory cannot be used: " + e + ". Check its path, its owner and its free space.", 1);
        }
    }

    /** Before anything is made, since this is the commonest reason for a start to fail. */
    private void checkPort() {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
        } catch (IOException e) {
            throw Server.portTaken(port);
        }
    }

    private Server start(DataDirectory directory) throws IOException, InterruptedException {
        if (databaseUrl != null && !databaseUrl.isBlank()) {
            return new Server(directory, port, DatabaseAddress.parse(databaseUrl), null, rebuildCatalog);
        }
        PrivatePostgres postgres = directory.privatePostgres();
        try {
            return new Server(directory, port, postgres.ensureRunning(), postgres, rebuildCatalog);
        } catch (CannotStartException e) {
            postgres.stop();
            throw e;
        }
    }

    private static int fail(@Nullable String message, int status) {
        System.err.println("drover: " + message);
        return status;
    }
}
