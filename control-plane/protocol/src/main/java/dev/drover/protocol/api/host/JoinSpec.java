package dev.drover.protocol.api.host;

import dev.drover.protocol.api.Checks;

/** A host's request to join. It has made its own credential, and sends only the hash. */
public record JoinSpec(String credentialSha256) {
    public JoinSpec checked() {
        Checks.require(
                credentialSha256 != null && credentialSha256.matches("[0-9a-f]{64}"),
                "credentialSha256 is missing, or is not a SHA-256.",
                "Give 64 hexadecimal digits in lower case.");
        return this;
    }
}
