package dev.drover.cli.command.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.condor.EventLogs;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.job.JobSpec;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Posts the specs of one command. */
public final class Submission {
    private static final int MOST_WARNINGS_KEPT = 20;

    private Submission() {}

    /** Keeps a file's warnings with its job, for whoever did not see them. */
    public static Document annotated(Document spec, List<String> warnings) {
        return warnings.isEmpty() || !spec.has("origin")
                ? spec
                : spec.with(
                        "origin",
                        spec.object("origin")
                                .with(
                                        "warnings",
                                        warnings.stream()
                                                .limit(MOST_WARNINGS_KEPT)
                                                .map(warning -> Text.shortened(warning, 200))
                                                .toList()));
    }

    /** So that its files are as private as those that its submitter makes, and its programs have the room that they were tried with. */
    private static Document withCallersSettings(Document spec) {
        String umask = ownSetting("status", "Umask:");
        Document limits = Document.empty()
                .with("stackBytes", ownLimit("Max stack size"))
                .with("lockedMemoryBytes", ownLimit("Max locked memory"))
                .with("openFiles", ownLimit("Max open files"))
                .with("coreBytes", ownLimit("Max core file size"));
        return spec.with("umask", spec.has("umask") || umask == null ? null : umask.substring(umask.length() - 3))
                .with("limits", spec.has("limits") ? null : limits);
    }

    private static @Nullable Long ownLimit(String name) {
        String soft = ownSetting("limits", name);
        return soft == null ? null : Long.valueOf(soft.equals("unlimited") ? "-1" : soft);
    }

    /** The first word after the name. */
    private static @Nullable String ownSetting(String file, String name) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self", file), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith(name)) {
                    return line.substring(name.length()).strip().split(" ", 2)[0];
                }
            }
            return null;
        } catch (IOException notLinux) {
            return null;
        }
    }

    /** On this terminal, and so once. */
    public static Document interactive(Document spec, Environment environment) {
        // Another system passes over a script's files too.
        Document shown = (spec.has("origin") ? spec.without("rerunnable", "rerunOnSilence", "stdout", "stderr") : spec)
                .with("interactive", true);
        return spec.object("env").has("TERM")
                ? shown
                : shown.with("env", spec.object("env").with("TERM", SessionCommands.term(environment)));
    }

    /**
     * The key of one spec. A start such as {@code 1h} and the inherited environment are worked out afresh each time that a
     * command is run, so they must not make its repeat another request. A script's own start is in its text.
     */
    private static Request.Key key(String key, int index, Document spec, @Nullable String startAsTyped) {
        if (!spec.has("notBefore") && !spec.has("origin")) {
            return new Request.Key(key, index);
        }
        Document lasting = spec.without("notBefore", "origin")
                .with("start", startAsTyped)
                .with("origin", spec.object("origin").without("env", "host"));
        return new Request.Key(key, index, Secrets.hash(JsonText.compact(lasting)));
    }

    /** For another system's command, which has no idempotency key to give. */
    public static Document postOne(Client client, Document spec) {
        return client.send(Request.post("jobs").body(withCallersSettings(spec)).once(Request.randomKey()));
    }

    /** Several are held until all have been accepted, so that a refusal leaves none to run. So is one whose log must first be begun. */
    static List<Document> post(
            Invocation call, List<Document> specs, @Nullable String givenKey, @Nullable String startAsTyped) {
        Client client = call.client();
        boolean heldAtFirst = specs.size() > 1 || specs.get(0).has("eventLog");
        String key = requireNonNullElse(givenKey, Request.randomKey());
        List<Document> jobs = new ArrayList<>();
        try {
            for (Document spec : specs) {
                Document numbered = jobs.isEmpty()
                        ? spec
                        : JsonText.read(
                                JsonText.compact(spec)
                                        .replace(JobSpec.CLUSTER, jobs.get(0).text("id"))
                                        .getBytes(UTF_8),
                                "The spec");
                jobs.add(client.send(Request.post("jobs")
                        .body(withCallersSettings(numbered).with("held", heldAtFirst ? true : null))
                        .once(key(key, jobs.size(), numbered, startAsTyped))));
            }
        } catch (Failure e) {
            if (e.status() == Failure.FAILED) {
                jobs.forEach(job -> client.send(Request.post("jobs", job.text("id"), "cancel")));
            }
            throw e;
        }
        for (int i = 0; heldAtFirst && i < specs.size(); i++) {
            EventLogs.submitted(jobs.get(i), call.terminal());
            if (!specs.get(i).is("held")) {
                jobs.set(i, client.send(Request.post("jobs", jobs.get(i).text("id"), "release")));
            }
        }
        return jobs;
    }

    /** Some tools read both streams from one pipe, and take all of it for the id. The job keeps the warnings. */
    public static boolean streamsMingle() {
        try {
            return !Boolean.getBoolean("drover.stderr.terminal")
                    && Files.isSameFile(Path.of("/proc/self/fd/1"), Path.of("/proc/self/fd/2"));
        } catch (IOException e) {
            return false;
        }
    }

    /** For a job that no host could take. */
    public static @Nullable String warning(Document job) {
        Document spec = job.object("spec");
        return job.text("state").equals("queued")
                        && job.has("reason")
                        && !spec.has("dependencies")
                        && !spec.has("notBefore")
                ? "job " + job.text("id") + " cannot start as the cluster stands: " + job.text("reason") + "."
                : null;
    }
}
