package dev.drover.server.job;

/** Why a job is being stopped, if neither by a cancel nor by its slot. */
public record StopReason(Kind kind, String why) {
    public enum Kind {
        /** Its user has asked for it to be queued again. */
        REQUEUE,
        /** One of its other hosts has failed it. */
        LOST,
        /** It has failed on one of its other hosts. */
        FAILED
    }
}
