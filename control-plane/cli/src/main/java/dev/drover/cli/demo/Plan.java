package dev.drover.cli.demo;

import dev.drover.cli.client.Document;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Cpus;
import dev.drover.protocol.Resources;
import java.util.List;

/** How much the demo asks for, so that all its VMs and several jobs fit side by side in what the host has free. */
record Plan(int vms, Cpus vmCpus, Cpus jobCpus) {
    static final int VMS = 10;
    static final int JOBS = 40;

    private static final int JOBS_AT_ONCE = 8;
    private static final long MOST_VM_MILLIS = 100;

    static Plan within(Resources free, boolean runsVms) {
        long millis = free.cpus().millis();
        if (millis < VMS + JOBS_AT_ONCE) {
            throw Failure.failed("The host has no CPUs free. End some of its work, or give a larger --cpus.");
        }
        int vms = runsVms ? (int) Math.min(VMS, free.memoryBytes() / Guest.MEMORY_BYTES) : 0;
        long perVm = Math.max(1, Math.min(MOST_VM_MILLIS, millis / 2 / VMS));
        long perJob = Math.min(Cpus.ONE.millis(), (millis - vms * perVm) / JOBS_AT_ONCE);
        return new Plan(vms, new Cpus(perVm), new Cpus(perJob));
    }

    Document vm(int number) {
        return Document.empty()
                .with("name", "demo-vm-" + number)
                .with("cpus", vmCpus.count())
                .with("memoryBytes", Guest.MEMORY_BYTES)
                .with("disks", List.of(Document.empty().with("image", Guest.IMAGE)));
    }

    /** Jobs of uneven lengths, so that the timeline shows slots being filled as they come free. */
    Document job(int number) {
        String script = "echo \"Job $DROVER_JOB_ID ran as process $$ on $(uname -n)\"; sleep 0." + (2 + number * 7 % 4);
        return Document.empty()
                .with("name", "demo-job-" + number)
                .with("command", List.of("/bin/sh", "-c", script))
                .with("cpus", jobCpus.count())
                .with("workDir", "/");
    }
}
