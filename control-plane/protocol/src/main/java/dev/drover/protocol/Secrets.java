package dev.drover.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;

/** Tokens, invitations and hosts' credentials are all random text, of which the cluster keeps only the hash. */
public final class Secrets {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Secrets() {}

    public static String next() {
        byte[] secret = new byte[32];
        RANDOM.nextBytes(secret);
        return "drv_" + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
    }

    /** SHA-256, in hexadecimal. */
    public static String hash(String secret) {
        return HexFormat.of().formatHex(Sha256.digest().digest(secret.getBytes(UTF_8)));
    }
}
