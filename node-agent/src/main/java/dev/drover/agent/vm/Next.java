package dev.drover.agent.vm;

/** What a part of a VM's work leaves to its caller. */
enum Next {
    /** It has nothing to do for now, so the rest may go on. */
    PROCEED,
    /** A step or an event will call. */
    WAIT,
    /** Nothing will say when there is more to do. */
    RETRY
}
