package dev.drover.agent.host;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The cgroups of one job, for its supervisor to make, enter, read and remove.
 *
 * @param unified the v2 cgroup
 * @param legacy the v1 cgroups
 * @param settings what to write to which file, in order
 * @param counters the files to read when the job has ended
 */
public record JobCgroups(@Nullable Path unified, Set<Path> legacy, Map<Path, Long> settings, List<Path> counters) {}
