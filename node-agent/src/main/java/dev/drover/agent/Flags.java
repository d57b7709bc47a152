package dev.drover.agent;

import dev.drover.protocol.Refusal;

/** The check that the agent's flags share. */
final class Flags {
    private Flags() {}

    static void require(boolean holds, String cause, String remedy) {
        if (!holds) {
            throw Refusal.invalid(cause, remedy).exception();
        }
    }
}
