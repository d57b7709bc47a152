package dev.drover.cli.command.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.Programs;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.condor.EventLogs;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.api.job.Transfer;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code job fetch}: puts the files that a job sent back where its spec wants them, and then has the cluster drop them. */
final class Outputs {
    private static final Option TO =
            Option.of("--to", "DIR", "Put them in DIR/ID instead, and leave the cluster its copy");

    private Outputs() {}

    static Command command() {
        return Command.of(
                "job fetch JOB...",
                "Bring back the output files of jobs that ran without a shared file system",
                "41",
                call -> {
                    String to = call.arguments().text(TO);
                    return Each.run(
                            call,
                            id -> {
                                Document job = call.client().send(Request.get("jobs", id));
                                return fetch(
                                                call,
                                                job,
                                                to == null
                                                        ? null
                                                        : call.environment().path(to))
                                        .with("undelivered", undelivered(call, job));
                            },
                            Outputs::describe);
                },
                TO);
    }

    private static String describe(Document done) {
        StringBuilder text = new StringBuilder(
                done.number("fetched") == 0
                        ? "Job " + done.text("id") + " has no outputs waiting in the cluster.\n"
                        : "Fetched the outputs of " + done.number("fetched") + " job(s) of " + done.text("id") + ".\n");
        for (Document job : done.list("undelivered", Document.class)) {
            text.append("Job " + job.text("id") + " did not return everything: " + Text.harmless(job.text("reason"))
                    + "\n");
        }
        return text.toString();
    }

    /** The job, or those of its members, whose host still has outputs. Each one's reason says where. */
    private static List<Document> undelivered(Invocation call, Document whole) {
        boolean array = whole.object("spec").has("array") && !whole.text("id").contains(".");
        List<Document> jobs = array
                ? call.client()
                        .list(Request.get("jobs")
                                .query("array", whole.text("id"))
                                .query("state", "failed"))
                : List.of(whole);
        return jobs.stream()
                .filter(job -> requireNonNullElse(job.find("reason"), "").contains(Transfer.KEPT))
                .map(job -> Document.empty().with("id", job.text("id")).with("reason", job.text("reason")))
                .toList();
    }

    /** For a command that has waited for the job: only for its owner, and only where it was submitted. */
    static Document fetchedIfHome(Invocation call, Document job) {
        Document spec = job.object("spec");
        if ((spec.has("transfer") || spec.has("eventLog"))
                && Files.isDirectory(Path.of(spec.text("workDir")))
                && requireNonNullElse(spec.object("origin").find("host"), Environment.hostName())
                        .equals(Environment.hostName())
                && isOwn(call, job)) {
            if (spec.has("transfer")) {
                fetch(call, job, null);
            }
            if (spec.has("eventLog")) {
                EventLogs.ended(
                        job.has("counts")
                                ? call.client().list(Request.get("jobs").query("array", job.text("id")))
                                : List.of(job),
                        call.terminal());
            }
        }
        return job;
    }

    private static boolean isOwn(Invocation call, Document job) {
        return call.client().ownName().equals(job.text("owner"));
    }

    private static Document fetch(Invocation call, Document whole, @Nullable Path to) {
        // Its spec could name any file that the caller may write.
        if (to == null && !isOwn(call, whole)) {
            throw Failure.failed("Job " + whole.text("id") + " belongs to " + whole.text("owner")
                    + ", so its paths are not followed. Give --to DIR.");
        }
        List<Document> fetched = new ArrayList<>();
        for (Document parcel : call.client().list(Request.get("jobs", whole.text("id"), "parcels"))) {
            Document job = call.client().send(Request.get("jobs", parcel.text("name")));
            if (Workloads.JOB_ENDS.contains(job.text("state"))) {
                try {
                    unpack(call, job, parcel.number("sizeBytes"), to);
                } catch (IOException e) {
                    throw Failure.failed("Cannot fetch the outputs of job " + job.text("id") + ": "
                            + Failure.describe(e) + ". They are kept: try again, or give --to DIR.");
                }
                fetched.add(job);
            }
        }
        if (to == null) {
            EventLogs.ended(fetched, call.terminal());
        }
        return Document.empty().with("id", whole.text("id")).with("fetched", fetched.size());
    }

    private static void unpack(Invocation call, Document job, long size, @Nullable Path to) throws IOException {
        String id = job.text("id");
        Path home = to == null ? Path.of(job.object("spec").text("workDir")) : Files.createDirectories(to.resolve(id));
        Path draft = Files.createTempDirectory(home, ".drover-");
        try {
            Path archive = draft.resolve("archive");
            call.client().stream(() -> Request.get("jobs", id, "outputs"), body -> {
                if (Files.copy(body, archive, StandardCopyOption.REPLACE_EXISTING) != size) {
                    throw new EOFException("the download broke off");
                }
                return size;
            });
            Path files = Files.createDirectory(draft.resolve("files"));
            Programs.run(
                    "unpack the outputs of job " + id,
                    "tar",
                    "-x",
                    "--no-same-owner",
                    "--no-same-permissions",
                    "--delay-directory-restore",
                    "-f",
                    archive.toString(),
                    "-C",
                    files.toString());
            List<String> sync = new ArrayList<>(List.of("sync", "-f", home.toString()));
            try (DirectoryStream<Path> outputs = Files.newDirectoryStream(files)) {
                for (Path output : outputs) {
                    String name = output.getFileName().toString();
                    Path place = home.resolve(to == null ? place(job.object("spec"), name) : name);
                    Programs.run(
                            "put back an output of job " + id + ", which the cluster keeps meanwhile",
                            "cp",
                            "-RTP",
                            "--",
                            output.toString(),
                            place.toString());
                    if (!place.startsWith(home)) {
                        sync.add(place.toString());
                    }
                }
            }
            if (to == null) {
                Programs.run("write the outputs of job " + id, sync.toArray(String[]::new));
                call.client().send(Request.delete("jobs", id, "outputs"));
            }
        } finally {
            Programs.run(
                    "remove " + draft, "sh", "-c", "chmod -R u+rwX -- \"$0\" && rm -rf -- \"$0\"", draft.toString());
        }
    }

    private static String place(Document spec, String name) {
        String stream = name.equals(Transfer.STDOUT)
                ? spec.find("stdout")
                : name.equals(Transfer.STDERR) ? spec.find("stderr") : null;
        return stream != null
                ? stream
                : requireNonNullElse(spec.object("transfer").object("remaps").find(name), name);
    }
}
