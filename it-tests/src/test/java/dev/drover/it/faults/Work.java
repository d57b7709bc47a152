package dev.drover.it.faults;

/** The kinds of job in a fault run, each with its share of the submissions. */
public enum Work {
    PLAIN("plain", 9),
    RERUNNABLE("rerunnable", 5),
    RETRIED("with retries", 4),
    ARRAY("array", 2),
    DEPENDANT("after-ok", 5),
    TRANSFER("file transfer", 2),
    // Each of these costs the start of a JVM.
    SLURM("#SBATCH", 1),
    PBS("#PBS", 1),
    HTCONDOR("HTCondor", 1);

    final String words;
    final int share;

    Work(String words, int share) {
        this.words = words;
        this.share = share;
    }

    /** It is read from a file by the CLI, and is rerunnable by that format's default. */
    boolean isImported() {
        return this == SLURM || this == PBS || this == HTCONDOR;
    }

    boolean isRerunnable() {
        return this == RERUNNABLE || isImported();
    }

    /** Its owner has said that it may run again while its host is only silent. */
    boolean mayOverlap() {
        return this == RERUNNABLE;
    }

    boolean movesFiles() {
        return this == TRANSFER || this == HTCONDOR;
    }

    int retries() {
        return this == RETRIED ? 2 : 0;
    }

    int members() {
        return this == ARRAY ? 3 : 1;
    }
}
