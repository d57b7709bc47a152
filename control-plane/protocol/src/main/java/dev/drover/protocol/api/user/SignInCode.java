package dev.drover.protocol.api.user;

import dev.drover.protocol.api.Checks;

/** The code that the browser has brought back, with what the sign-in began with. */
public record SignInCode(String code, String verifier, String redirectUri) {
    public SignInCode checked() {
        var unused = new SignInSpec(redirectUri).checked();
        Checks.require(
                code != null
                        && code.matches("[!-~]{1,8192}")
                        && verifier != null
                        && verifier.matches("[\\w.~-]{43,128}"),
                "code or verifier is missing, or is malformed.",
                "Sign in again.");
        return this;
    }
}
