package dev.drover.agent.seed;

/** Undoes what an editor on Windows does to a file, which a guest's programs do not expect. */
final class Texts {
    private Texts() {}

    static String withoutBom(String text) {
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    /** The first line tells how a file was saved. In one saved with LF, a later CR is meant, and stays. */
    static String unix(String text) {
        return withoutBom(text.startsWith("\r\n", text.indexOf('\n') - 1) ? text.replace("\r\n", "\n") : text);
    }
}
