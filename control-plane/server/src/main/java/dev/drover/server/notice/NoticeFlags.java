package dev.drover.server.notice;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.CannotStartException;
import dev.drover.protocol.api.Notices;
import dev.drover.server.auth.SecretFile;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The server's flags for notices. Secrets are in files, which neither a process list nor a job's environment shows. */
public final class NoticeFlags {
    private static final Pattern HOST_AND_PORT = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");
    private static final String DOMAIN = "[A-Za-z0-9-]+(\\.[A-Za-z0-9-]+)*";

    @Option(
            names = "--smtp-server",
            paramLabel = "HOST[:PORT]",
            description = "Send notices by mail through this server (default port: 25, or 465 with implicit TLS).")
    private @Nullable String server;

    @Option(
            names = "--smtp-tls",
            paramLabel = "auto|starttls|implicit|off",
            description =
                    "How mail is encrypted (default: auto, which is STARTTLS if that is offered, and insists on it for a login).")
    private @Nullable String tls;

    @Option(names = "--smtp-user", paramLabel = "NAME", description = "Log in to the mail server as this user.")
    private @Nullable String user;

    @Option(names = "--smtp-password-file", paramLabel = "FILE", description = "Holds that user's password.")
    private @Nullable Path passwordFile;

    @Option(names = "--mail-domain", paramLabel = "DOMAIN", description = "Mail for the user ada goes to ada@DOMAIN.")
    private @Nullable String domain;

    @Option(names = "--mail-from", paramLabel = "ADDRESS", description = "The sender of mail (default: drover@DOMAIN).")
    private @Nullable String from;

    @Option(
            names = "--mail-operators",
            paramLabel = "ADDRESS",
            split = ",",
            description = "Who is mailed when a host or a VM fails.")
    private List<String> operators = new ArrayList<>();

    @Option(names = "--webhook-url", paramLabel = "URL", description = "Post every notice to this URL, as JSON.")
    private @Nullable String url;

    @Option(
            names = "--webhook-secret-file",
            paramLabel = "FILE",
            description = "Holds the secret with which those posts are signed.")
    private @Nullable Path secretFile;

    /** Refuses flags that cannot work. It contacts nobody, since a server must start while its mail server is down. */
    public Notifier.Channels channels() {
        List<Channel> channels = new ArrayList<>();
        if (server != null) {
            channels.add(mailer(server));
        } else {
            require(
                    operators.isEmpty()
                            && Stream.of(tls, user, passwordFile, domain, from).allMatch(Objects::isNull),
                    "A flag for mail is given without --smtp-server.",
                    "Add that, or leave the flag out.");
        }
        require(
                (url == null) == (secretFile == null),
                "--webhook-url and --webhook-secret-file go together.",
                "Give both, or neither.");
        if (url != null && secretFile != null) {
            channels.add(new Webhook(webAddress(url), SecretFile.read("--webhook-secret-file", secretFile)));
        }
        return new Notifier.Channels(channels);
    }

    private Mailer mailer(String server) {
        String mode = requireNonNullElse(tls, "auto");
        require(
                mode.matches("auto|starttls|implicit|off"),
                "--smtp-tls is '" + mode + "'.",
                "Give auto, starttls, implicit or off.");
        Matcher parts = HOST_AND_PORT.matcher(server);
        int port = !parts.matches()
                ? 0
                : parts.group(2) != null ? Integer.parseInt(parts.group(2)) : mode.equals("implicit") ? 465 : 25;
        require(
                port >= 1 && port <= 65_535,
                "--smtp-server is not a host and a port.",
                "Give one such as mail.example.org:587.");
        require(
                (user == null) == (passwordFile == null),
                "--smtp-user and --smtp-password-file go together.",
                "Give both, or neither.");
        require(
                domain != null && domain.matches(DOMAIN),
                "--smtp-server needs a --mail-domain.",
                "Give that of your users' addresses, such as example.org.");
        String sender = requireNonNullElse(from, "drover");
        Stream.concat(Stream.of(sender), operators.stream())
                .forEach(address -> require(
                        Notices.isAddress(address),
                        "--mail-from or --mail-operators has '" + address + "', which is no mail address.",
                        "Give one such as ada@example.org."));
        return new Mailer(
                new Mailer.Smtp(
                        parts.group(1).replaceAll("[\\[\\]]", ""),
                        port,
                        Mailer.Tls.valueOf(mode.toUpperCase(Locale.ROOT)),
                        user,
                        passwordFile == null ? null : SecretFile.read("--smtp-password-file", passwordFile)),
                requireNonNull(domain),
                sender,
                operators);
    }

    private static URI webAddress(String text) {
        String cause = "--webhook-url is not an http or https URL, or has a user in it.";
        String remedy = "Give one such as https://hooks.example.org/drover.";
        try {
            URI uri = new URI(text);
            require(
                    text.matches("https?://.+")
                            && uri.getHost() != null
                            && uri.getUserInfo() == null
                            && uri.getPort() <= 65_535,
                    cause,
                    remedy);
            return uri;
        } catch (URISyntaxException e) {
            throw new CannotStartException(cause, remedy);
        }
    }

    private static void require(boolean holds, String cause, String remedy) {
        if (!holds) {
            throw new CannotStartException(cause, remedy);
        }
    }
}
