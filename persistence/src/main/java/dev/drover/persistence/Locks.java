package dev.drover.persistence;

/** Drover's advisory locks. A server's own is its id, which is negative. */
public final class Locks {
    static final long MIGRATION = 0x64726f7665720001L;
    public static final long DRAIN = 0x64726f7665720002L;
    static final long ROSTER = 0x64726f7665720003L;
    static final long PARCELS = 0x64726f7665720004L;

    /** The first of two keys. */
    static final int BUDGETS = 0x64726f76;

    private Locks() {}
}
