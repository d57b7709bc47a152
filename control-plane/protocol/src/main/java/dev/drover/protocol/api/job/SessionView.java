package dev.drover.protocol.api.job;

import org.jspecify.annotations.Nullable;

/**
 * How far a session has come. The answer to input holds no output and no exit code.
 *
 * @param inputBytes how much input it has taken; what lies beyond must be sent again
 * @param stdout base64, from the offset that was asked for. A terminal has only this stream
 * @param exitCode as a shell gives it, once the command has ended and this is the last of its output
 */
public record SessionView(
        long inputBytes,
        String stdout,
        String stderr,
        @Nullable Integer exitCode) {}
