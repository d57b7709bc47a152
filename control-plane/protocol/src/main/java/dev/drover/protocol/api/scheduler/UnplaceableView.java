package dev.drover.protocol.api.scheduler;

import dev.drover.protocol.Workload;
import java.util.List;

/** Some of the jobs, arrays and VMs that wait for what no host has, or that no limit allows. */
public record UnplaceableView(List<Workload> work) {}
