package dev.drover.protocol.classad;

/** What bounds an expression. The depths are chosen so that the worst mix of them fits a stack of 256 KiB. */
final class Limits {
    /** Characters in an expression. */
    static final int LENGTH = 65_536;
    /** Brackets, calls and tighter operators inside one another. A run such as {@code a || b || c} is flat. */
    static final int NESTING = 100;
    /** Operations that wait on one another during an evaluation, through attributes and {@code eval} too. */
    static final int DEPTH = 200;
    /** Work in one evaluation: a step for each operation, and for each character or element that it handles. */
    static final int STEPS = 1_000_000;
    /** Characters and elements in a value that an evaluation builds. */
    static final int VALUE_SIZE = 65_536;
    /** Lists and records inside one another. */
    static final int VALUE_NESTING = 32;
    /** A regular expression's length, and its size as {@link PatternGuard} weighs it. */
    static final int PATTERN_SIZE = 1_000;
    /** Groups inside one another in a regular expression. */
    static final int PATTERN_NESTING = 20;
    /** The count of a repeat in a regular expression. */
    static final int PATTERN_REPEAT = 100;

    private Limits() {}
}
