package dev.drover.protocol.api.job;

import java.util.List;

/** What a job file comes to: the specs to submit, and a sentence for each thing in it that will not be quite so. */
public record JobFileView(List<JobSpec> specs, List<String> warnings) {}
