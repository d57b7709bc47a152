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

    private final JobContext context;
    private final Path jobAd;
    private final Path machineAd;

    Condor(JobContext context) {
        this.context = context;
        jobAd = context.scratch().get();
        machineAd = context.scratch().get();
    }

    @Override
    public @Nullable Output stdout() {
        return Output.file(context.spec().stdout());
    }

    @Override
    public @Nullable Output stderr() {
        return Output.file(context.spec().stderr());
    }

    @Override
    public void addVariables(Map<String, String> variables) {
        Map<String, String> own = requireNonNullElse(context.spec().env(), Map.of());
        THREADS.forEach(name -> variables.put(name, own.getOrDefault(name, Long.toString(context.wholeCpus()))));
        variables.put("BATCH_SYSTEM", "HTCondor");
        variables.put("_CONDOR_SCRATCH_DIR", context.tmpDir().toString());
        variables.put("_CONDOR_JOB_IWD", directory());
        variables.put("_CONDOR_SLOT", slot());
        variables.put("_CONDOR_JOB_AD", jobAd.toString());
        variables.put("_CONDOR_MACHINE_AD", machineAd.toString());
    }

    private String directory() {
        return context.spec().transfer() != null
                ? context.tmpDir().toString()
                : requireNonNullElse(context.spec().workDir(), ".");
    }

    private String slot() {
        return "slot" + context.order().attempt().slot();
    }

    @Override
    public Map<Path, String> files() {
        return Map.of(
                jobAd,
                "ClusterId = " + context.number() + "\nProcId = " + requireNonNullElse(context.index(), "0")
                        + "\nOwner = "
                        + Value.of(context.order().owner()) + "\nIwd = " + Value.of(directory()) + "\nNumJobStarts = "
                        + (context.order().attempt().number() - 1) + "\n" + size("Request"),
                machineAd,
                "Machine = " + Value.of(context.host()) + "\nName = " + Value.of(slot() + "@" + context.host())
                        + "\nOpSys = \"LINUX\"\nArch = \"X86_64\"\n" + size(""));
    }

    private String size(String prefix) {
        Resources needs = context.spec().needs();
        return prefix + "Cpus = " + context.wholeCpus() + "\n" + prefix + "Memory = " + (needs.memoryBytes() >> 20)
                + "\n" + prefix + "GPUs = " + needs.gpus() + "\n";
    }
}
