package dev.drover.agent.job;

import dev.drover.agent.job.state.JobRecord;
import dev.drover.agent.job.state.JobStore;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts in the agent's log what only a host's operator may see of an attempt. */
final class OperatorLog {
    private static final Logger LOG = LoggerFactory.getLogger(OperatorLog.class);
    private static final List<String> HOOKS = List.of("prologue", "epilogue");

    private OperatorLog() {}

    static void logStuck(JobRecord record) {
        for (String field : List.of("prologueStuck", "stuck", "epilogueStuck")) {
            if (record.has(field)) {
                LOG.warn(
                        "Job {} cannot end until its process {} dies, which KILL has not achieved",
                        name(record),
                        record.first(field));
            }
        }
    }

    static void logEnd(JobRecord record) {
        for (String hook : HOOKS) {
            for (String output : record.all(hook + "Output")) {
                // Indented, so that no line of it passes for the agent's.
                LOG.info(
                        "The {} of job {} wrote:\n{}",
                        hook,
                        name(record),
                        output.indent(4).stripTrailing());
            }
        }
        if (record.has("hostFault")) {
            LOG.warn("This host could not start job {}: {}", name(record), String.join("; ", record.all("failure")));
        }
        for (String place : record.keptOutputs()) {
            LOG.warn(
                    "Outputs of job {} were not returned, and stay in {} until someone removes them",
                    name(record),
                    place);
        }
        if (record.has("epilogueFault")) {
            LOG.warn("After job {}, {}", name(record), record.first("epilogueFault"));
        }
    }

    private static String name(JobRecord record) {
        return JobStore.name(record.attempt());
    }
}
