package dev.drover.protocol.api.user;

import dev.drover.protocol.api.Checks;

/** Where the identity provider is to send the browser back to. It must know that address. */
public record SignInSpec(String redirectUri) {
    public SignInSpec checked() {
        Checks.require(
                redirectUri != null
                        && redirectUri.matches(
                                "https?://([\\w.-]{1,253}|\\[[\\p{XDigit}:]{2,39}])(:\\d{1,5})?(/[\\w./-]{0,200})?"),
                "redirectUri is missing, or is not a plain URL.",
                "Give one like http://127.0.0.1:7421/.");
        return this;
    }
}
