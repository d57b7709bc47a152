package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;

/** The server's two bearer tokens, made at its first start and kept in files that only its user can read. */
public final class Tokens {
    private final Map<String, Caller> callers;

    private Tokens(Map<String, Caller> callers) {
        this.callers = callers;
    }

    /** The admin token speaks for the Unix user who runs the server, and jobs run as that user. */
    public static Tokens load(Path directory) throws IOException {
        return new Tokens(Map.of(
                readOrMake(directory.resolve("admin.token")),
                        new Caller(System.getProperty("user.name"), Caller.Role.ADMIN),
                readOrMake(directory.resolve("agent.token")), new Caller("agent", Caller.Role.AGENT)));
    }

    /** Takes the same time however much of a guess is right. */
    public Optional<Caller> identify(String token) {
        return callers.entrySet().stream()
                .filter(known -> MessageDigest.isEqual(
                        token.getBytes(UTF_8), known.getKey().getBytes(UTF_8)))
                .map(Map.Entry::getValue)
                .findFirst();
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
