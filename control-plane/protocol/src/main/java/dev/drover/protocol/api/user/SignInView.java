package dev.drover.protocol.api.user;

/**
 * A sign-in that has begun.
 *
 * @param url where to send the browser
 * @param state comes back with the code. Take no code that comes with another
 * @param verifier keep it secret until the code has come
 */
public record SignInView(String url, String state, String verifier) {}
