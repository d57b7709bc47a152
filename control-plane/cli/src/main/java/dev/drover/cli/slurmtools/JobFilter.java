package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Client;
import dev.drover.cli.reading.LongOptions;
import dev.drover.protocol.HostList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** What the options of squeue, scancel and sacct narrow a list to. An empty list allows anything. */
record JobFilter(
        List<String> owners,
        List<String> names,
        List<String> partitions,
        List<String> accounts,
        List<String> qos,
        List<String> reservations,
        Set<String> hosts,
        Set<SlurmState> states)
        implements Predicate<SlurmJob> {
    static JobFilter of(Client client, LongOptions given, List<String> owners) {
        String hosts = given.text("nodelist");
        return new JobFilter(
                given.has("me") ? List.of(client.ownName()) : owners,
                given.list("name", "jobname"),
                given.list("partition"),
                given.list("account", "accounts"),
                given.list("qos"),
                given.list("reservation"),
                hosts == null ? Set.of() : new HashSet<>(HostList.expand(hosts)),
                SlurmState.named(given.list("state", "states")));
    }

    @Override
    public boolean test(SlurmJob job) {
        return states.contains(job.state())
                && (owners.isEmpty() || owners.contains(job.owner()))
                && (names.isEmpty() || names.contains(job.name()))
                && (partitions.isEmpty() || partitions.contains(job.partition()))
                && (accounts.isEmpty() || accounts.contains(job.account()))
                && (qos.isEmpty() || qos.contains(job.qos()))
                && (reservations.isEmpty() || reservations.contains(job.spec().text("reservation")))
                && (hosts.isEmpty() || job.hosts().stream().anyMatch(hosts::contains));
    }
}
