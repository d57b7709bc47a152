package dev.drover.cli.slurmtools;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.job.Submission;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.ArrayIndices;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds jobs, with each array as its members. No host is asked.
 *
 * @param withinSeconds what ended longer ago than this is left out of a list
 */
record SlurmListing(Client client, long withinSeconds, boolean brief, boolean steps) {
    private static final Pattern ID = Pattern.compile("(\\d{1,18})(?:_(\\d{1,9})|_\\[([\\d,:-]+)(?:%\\d+)?])?");

    /** A list such as {@code 41,42_[1,3]}, in which a comma may stand between brackets. */
    static List<String> ids(List<String> lists) {
        return lists.stream()
                .flatMap(list -> Stream.of(list.split("[,\\s](?![^\\[\\]_]{0,999}+])", -1)))
                .filter(id -> !id.isEmpty())
                .distinct()
                .toList();
    }

    List<SlurmJob> all(List<String> owners, List<String> partitions) {
        List<SlurmJob> jobs = new ArrayList<>();
        for (Document job : client.list(request()
                .query("owner", owners.size() == 1 ? owners.get(0) : null)
                .query("queue", partitions.size() == 1 ? partitions.get(0) : null))) {
            if (job.has("counts")) {
                jobs.addAll(members(job));
            } else {
                jobs.add(SlurmJob.of(job));
            }
        }
        return jobs;
    }

    /** Empty if there is no such job. */
    List<SlurmJob> named(String word) {
        Matcher id = ID.matcher(word);
        if (!id.matches()) {
            throw Failure.failed("Invalid job id: " + Checks.shortened(word) + ". Write it like 41, 41_3 or 41_[3-5].");
        }
        Document job;
        try {
            job = client.send(Request.get(
                    "jobs", id.group(1) + (id.group(2) == null ? "" : "." + Integer.parseInt(id.group(2)))));
        } catch (Failure e) {
            if ("not-found".equals(e.code())) {
                return List.of();
            }
            throw e;
        }
        List<SlurmJob> jobs = job.has("counts") ? members(job) : List.of(SlurmJob.of(job));
        if (id.group(3) == null) {
            return jobs;
        }
        ArrayIndices wanted = ArrayIndices.parse(id.group(3));
        return jobs.stream()
                .flatMap(some -> some.eachMember(wanted::contains).stream())
                .filter(member -> member.index() != null && wanted.contains((int) member.place()))
                .toList();
    }

    private Request request() {
        return Request.get("jobs")
                .query("finishedWithinSeconds", Math.min(withinSeconds, Integer.MAX_VALUE))
                .query("brief", brief)
                .query("steps", steps ? true : null);
    }

    private List<SlurmJob> members(Document array) {
        boolean cancelledAny = withinSeconds > 0 && array.object("counts").has("cancelled");
        // Those that were cancelled before they were placed are known only by being nowhere else.
        SlurmListing listing = cancelledAny ? new SlurmListing(client, Long.MAX_VALUE, brief, steps) : this;
        List<SlurmJob> members = new ArrayList<>();
        if (array.has("startedAt")) {
            client.list(listing.request().query("array", array.text("id")))
                    .forEach(member -> members.add(SlurmJob.of(member)));
        }
        String cancelled = cancelledAny ? neverPlaced(array, members) : "";
        if (!cancelled.isEmpty()) {
            members.add(SlurmJob.ofMembers(array, SlurmState.CANCELLED, cancelled));
        }
        if (array.has("unplaced")) {
            members.add(SlurmJob.ofMembers(array, SlurmState.PENDING, without(array.text("unplaced"), members)));
        }
        members.removeIf(member -> "".equals(member.indices()));
        return members;
    }

    /** A member may have been placed since its array was read. */
    private static String without(String indices, List<SlurmJob> placed) {
        return ArrayIndices.parse(indices).describe(List.of(), 0, indicesOf(placed));
    }

    private static NavigableSet<Integer> indicesOf(List<SlurmJob> members) {
        return members.stream()
                .filter(member -> member.indices() == null)
                .map(member -> (int) member.place())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static String neverPlaced(Document array, List<SlurmJob> placed) {
        NavigableSet<Integer> others = indicesOf(placed);
        if (array.has("unplaced")) {
            ArrayIndices.parse(array.text("unplaced")).from(0).forEach(others::add);
        }
        return ArrayIndices.parse(array.object("spec").object("array").text("indices"))
                .describe(List.of(), 0, others);
    }

    /** Tools parse the tables, which have no column for this, so it goes to stderr. */
    static void noteStale(Invocation call, String command, List<SlurmJob> jobs) {
        Map<String, List<String>> ids = new TreeMap<>();
        for (SlurmJob job : jobs) {
            if (job.job().has("staleReason")) {
                ids.computeIfAbsent(job.job().text("staleReason"), first -> new ArrayList<>())
                        .add(job.id());
            }
        }
        if (!Submission.streamsMingle()) {
            ids.forEach((why, some) -> call.terminal().note(command + ": " + String.join(", ", some) + ": " + why));
        }
    }
}
