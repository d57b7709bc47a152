package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.TokenTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bearer tokens that this server accepts. It holds their hashes in memory, so a request needs no query. */
public final class Tokens {
    private static final Logger LOG = LoggerFactory.getLogger(Tokens.class);

    private final TokenTable table;
    private volatile Map<String, Caller> byHash = Map.of();

    /**
     * Each server makes two tokens at its first start, which all the cluster's servers accept. The admin token speaks
     * for the Unix user who runs the server, and jobs run as that user.
     */
    public Tokens(Path directory, TokenTable table) throws IOException {
        this.table = table;
        String machine = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        for (Caller caller : List.of(
                new Caller(System.getProperty("user.name"), Caller.Role.ADMIN),
                new Caller("agent", Caller.Role.AGENT))) {
            String role = caller.role().name().toLowerCase(Locale.ROOT);
            Path file = directory.resolve(role + ".token");
            table.put(new TokenTable.Token(machine + ":" + file, hash(readOrMake(file)), caller.name(), role));
        }
        adopt(table.all().join());
    }

    /** Keeps what it knows if the database is away: that will say when it is back. */
    public void reload() {
        try {
            adopt(table.all().join());
        } catch (CompletionException e) {
            LOG.warn("Could not read the tokens again: {}", String.valueOf(e.getCause()));
        }
    }

    private void adopt(List<TokenTable.Token> tokens) {
        byHash = tokens.stream()
                .collect(Collectors.toUnmodifiableMap(
                        TokenTable.Token::sha256,
                        token -> new Caller(
                                token.name(), Caller.Role.valueOf(token.role().toUpperCase(Locale.ROOT))),
                        (first, copy) -> first));
    }

    public Optional<Caller> identify(String token) {
        return Optional.ofNullable(byHash.get(hash(token)));
    }

    private static String hash(String token) {
        return HexFormat.of().formatHex(Sha256.digest().digest(token.getBytes(UTF_8)));
    }

    private static String readOrMake(Path file) throws IOException {
        String token = Files.exists(file)
                ? Files.readString(file).replace("\uFEFF", "").strip()
                : "";
        if (token.isEmpty()) {
            byte[] secret = new byte[32];
            new SecureRandom().nextBytes(secret);
            token = "drv_" + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
            Path draft = Files.createTempFile(file.getParent(), "token", ".new");
            Files.writeString(draft, token + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        }
        return token;
    }
}
