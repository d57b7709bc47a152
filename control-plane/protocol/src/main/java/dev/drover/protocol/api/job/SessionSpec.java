package dev.drover.protocol.api.job;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.api.Checks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command to start inside a running job's slot. Starting a session that exists does nothing.
 *
 * @param name chosen by the client, so that it may repeat the request
 * @param term the TERM of a terminal for it to run on; without one it gets pipes
 */
public record SessionSpec(
        String name, List<String> command, @Nullable String term) {
    /** The session that an interactive job's own program runs in. */
    public static final String OF_THE_JOB = "job";

    public SessionSpec checked() {
        checkName(name);
        Checks.require(
                !name.equals(OF_THE_JOB),
                "The name 'job' is kept for an interactive job's own session.",
                "Choose another.");
        Checks.texts("command", command);
        Checks.require(
                command != null && !command.isEmpty() && !command.get(0).isEmpty(),
                "command names no program.",
                "Give the program and then its arguments.");
        Checks.require(
                command.stream().mapToLong(word -> word.length() + 4L).sum() <= 32 << 10,
                "command is over 32,768 characters.",
                "Put it in a script.");
        Checks.require(
                term == null || term.matches("[\\w.+-]{1,64}"),
                "term is not the name of a terminal.",
                "Give one like xterm-256color.");
        return this;
    }

    /** It becomes part of a file's name on the host. */
    public static String checkName(@Nullable String name) {
        Checks.require(
                name != null && name.matches("[a-z0-9]{1,32}"),
                "The session's name is missing or not allowed.",
                "Use up to 32 small letters and digits.");
        return requireNonNull(name);
    }
}
