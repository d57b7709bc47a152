package dev.drover.server.auth;

import dev.drover.persistence.CannotStartException;
import dev.drover.protocol.Texts;
import java.io.IOException;
import java.nio.file.Path;

/** A secret that a flag names the file of, since a process list would show the flag itself. */
public final class SecretFile {
    private SecretFile() {}

    public static String read(String flag, Path file) {
        try {
            String secret = Texts.readStripped(file);
            if (secret.isEmpty()) {
                throw new CannotStartException(flag + " names " + file + ", which is empty.", "Put the secret in it.");
            }
            return secret;
        } catch (IOException e) {
            throw new CannotStartException(
                    flag + " cannot be read (" + e + ").", "Give a file that the server's user may read.");
        }
    }
}
