package dev.drover.agent.dialect;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Resources;
import dev.drover.protocol.classad.Value;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** HTCondor's ways. */
final class Condor implements Dialect {
    /** Libraries that would otherwise start a thread for each core of the host. */
    private static final List<String> THREADS = List.of(
            "CUBACORES",
            "GOMAXPROCS",
            "JULIA_NUM_THREADS",
            "MKL_NUM_THREADS",
            "NUMEXPR_NUM_THREADS",
            "OMP_NUM_THREADS",
            "OMP_THREAD_LIMIT",
            "OPENBLAS_NUM_THREADS",
            "TF_NUM_THREADS");

    private final JobContext venue;
    private final Path jobAd;
    private final Path machineAd;

    Condor(JobContext venue) {
        this.venue = venue;
        jobAd = venue.scratch().get();
        machineAd = venue.scratch().get();
    }

    @Override
    public @Nullable Output stdout() {
        return Output.file(venue.spec().stdout());
    }

    @Override
    public @Nullable Output stderr() {
        return Output.file(venue.spec().stderr());
    }

    @Override
    public void addVariables(Map<String, String> variables) {
        Map<String, String> own = requireNonNullElse(venue.spec().env(), Map.of());
        THREADS.forEach(name -> variables.put(name, own.getOrDefault(name, Long.toString(venue.wholeCpus()))));
        variables.put("BATCH_SYSTEM", "HTCondor");
        variables.put("_CONDOR_SCRATCH_DIR", venue.tmpDir().toString());
        variables.put("_CONDOR_JOB_IWD", directory());
        variables.put("_CONDOR_SLOT", slot());
        variables.put("_CONDOR_JOB_AD", jobAd.toString());
        variables.put("_CONDOR_MACHINE_AD", machineAd.toString());
    }

    private String directory() {
        return venue.spec().transfer() != null
                ? venue.tmpDir().toString()
                : requireNonNullElse(venue.spec().workDir(), ".");
    }

    private String slot() {
        return "slot" + venue.order().attempt().slot();
    }

    @Override
    public Map<Path, String> files() {
        return Map.of(
                jobAd,
                "ClusterId = " + venue.number() + "\nProcId = " + requireNonNullElse(venue.index(), "0") + "\nOwner = "
                        + Value.of(venue.order().owner()) + "\nIwd = " + Value.of(directory()) + "\nNumJobStarts = "
                        + (venue.order().attempt().number() - 1) + "\n" + size("Request"),
                machineAd,
                "Machine = " + Value.of(venue.host()) + "\nName = " + Value.of(slot() + "@" + venue.host())
                        + "\nOpSys = \"LINUX\"\nArch = \"X86_64\"\n" + size(""));
    }

    private String size(String prefix) {
        Resources needs = venue.spec().needs();
        return prefix + "Cpus = " + venue.wholeCpus() + "\n" + prefix + "Memory = " + (needs.memoryBytes() >> 20) + "\n"
                + prefix + "GPUs = " + needs.gpus() + "\n";
    }
}
