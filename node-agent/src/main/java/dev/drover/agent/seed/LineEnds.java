package dev.drover.agent.seed;

import dev.drover.protocol.Texts;

/** Undoes what an editor on Windows does to a file, which a guest's programs do not expect. */
final class LineEnds {
    private LineEnds() {}

    /** The first line tells how a file was saved. In one saved with LF, a later CR is meant, and stays. */
    static String unix(String text) {
        return Texts.withoutMark(text.startsWith("\r\n", text.indexOf('\n') - 1) ? text.replace("\r\n", "\n") : text);
    }
}
