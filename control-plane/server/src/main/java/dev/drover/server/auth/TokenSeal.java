package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/**
 * Makes of a token one that works only until this server stops. A browser goes on sending its token to the server's
 * port, and over plain HTTP cannot tell when another account has taken that.
 */
public final class TokenSeal {
    private static final String PREFIX = "sealed.";

    private final SecretKeySpec key = new SecretKeySpec(new SecureRandom().generateSeed(32), "AES");

    public String seal(String token) {
        try {
            return PREFIX
                    + Base64.getUrlEncoder()
                            .withoutPadding()
                            .encodeToString(crypt(Cipher.ENCRYPT_MODE, token.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Gives back unchanged what this server did not seal. */
    public String open(String token) {
        if (!token.startsWith(PREFIX)) {
            return token;
        }
        try {
            return new String(
                    crypt(Cipher.DECRYPT_MODE, Base64.getUrlDecoder().decode(token.substring(PREFIX.length()))), UTF_8);
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            return token;
        }
    }

    private byte[] crypt(int mode, byte[] bytes) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/KWP/NoPadding");
        cipher.init(mode, key);
        return cipher.doFinal(bytes);
    }
}
