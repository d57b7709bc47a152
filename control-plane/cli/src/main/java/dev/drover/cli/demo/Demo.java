package dev.drover.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.local.LocalCommands;
import dev.drover.cli.local.Running;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Resources;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** {@code drover demo}: releases VMs and jobs together on the local cluster, and shows how they shared it. */
public final class Demo {
    private static final Duration LONGEST_RUN = Duration.ofMinutes(5);
    private static final Duration LONGEST_BOOT = Duration.ofMinutes(1);

    private final Terminal terminal;
    private final Client client;
    private final ClusterChanges changes;
    private final List<String> vms = new ArrayList<>();
    private final List<String> jobs = new ArrayList<>();
    private int booted;
    private int succeeded;

    private Demo(Client client, Terminal terminal) {
        this.client = client;
        this.terminal = terminal;
        this.changes = new ClusterChanges(client, terminal);
    }

    public static Command command() {
        return Command.of(
                "demo",
                "Start a cluster here, run VMs, jobs and lockspaces, and draw what happened",
                "",
                Demo::run,
                LocalCommands.options());
    }

    private static int run(Invocation call) throws IOException {
        Running cluster = LocalCommands.start(call);
        cluster.describe().lines().forEach(call.terminal()::note);
        Demo demo = new Demo(new Client(cluster.endpoint(), call.terminal()), call.terminal());
        Runtime.getRuntime().addShutdownHook(new Thread(demo.changes::clear));
        Timeline timeline;
        Lockspaces lockspaces;
        boolean cleared;
        try {
            timeline = demo.perform(cluster.host());
            call.terminal().progress("Joining " + Lockspaces.COUNT + " lockspaces");
            lockspaces =
                    Lockspaces.perform(demo.changes, demo.client, cluster.host().text("name"), cluster.dataDir());
        } finally {
            cleared = demo.changes.clear();
        }
        Document result = Document.empty()
                .with("vms", demo.vms)
                .with("vmsBooted", demo.booted)
                .with("jobs", demo.jobs)
                .with("jobsSucceeded", demo.succeeded)
                .with("lockspaces", Lockspaces.COUNT)
                .with("joinMillis", lockspaces.joining().toMillis())
                .with("releaseMillis", lockspaces.leaving().toMillis());
        call.print(
                result,
                unused -> "\n" + timeline.draw(call.terminal()) + "\n" + demo.summary(timeline) + lockspaces.summary()
                        + demo.nextSteps(cluster, call.environment()));
        LocalCommands.stayIfAsked(call);
        return cleared && demo.booted == demo.vms.size() && demo.succeeded == demo.jobs.size() ? 0 : Failure.FAILED;
    }

    private Timeline perform(Document host) {
        Resources free = host.object("capacity")
                .resources()
                .minus(host.object("allocated").resources());
        Plan plan = Plan.within(free, host.is("runsVms"));
        if (plan.vms() < Plan.VMS) {
            terminal.note(
                    host.is("runsVms")
                            ? "The host's free memory holds only " + plan.vms() + " of the demo's VMs."
                            : "Going on with jobs alone.");
        }
        queue(plan);
        terminal.note(
                "Queued " + vms.size() + " VMs and " + jobs.size() + " jobs behind a paused scheduler. Resuming it.");
        Timeline timeline = new Timeline(Instant.now());
        changes.resume();
        Instant deadline = Instant.now().plus(LONGEST_RUN);
        List<Document> started =
                vms.stream().map(id -> awaitGuest(id, deadline)).toList();
        List<Document> ended = jobs.stream().map(id -> awaitJob(id, deadline)).toList();
        started.forEach(vm -> timeline.addVm(vm.object("spec").text("name"), events("vms", vm)));
        ended.forEach(job -> timeline.addJob(requireNonNullElse(job.find("slot"), "jobs"), events("jobs", job)));
        return timeline;
    }

    private void queue(Plan plan) {
        if (plan.vms() > 0) {
            client.send(Request.post("images")
                    .query("name", Guest.IMAGE)
                    .body(new Guest())
                    .once(Request.randomKey()));
        }
        changes.pause();
        for (int number = 1; number <= plan.vms(); number++) {
            vms.add(changes.createVm(plan.vm(number)));
        }
        for (int number = 1; number <= Plan.JOBS; number++) {
            jobs.add(changes.submitJob(plan.job(number)));
        }
    }

    private Document awaitGuest(String id, Instant deadline) {
        terminal.progress(booted + " of " + vms.size() + " guests have booted");
        Document vm = Workloads.VMS.await(client, terminal, id, Workloads.VM_SETTLED, deadline);
        boolean ready = vm.text("state").equals("running") && printsMarker(id);
        changes.checkNotCleared();
        if (ready) {
            booted++;
        } else {
            terminal.error(Workloads.VMS.describe(vm) + ". Its guest did not print " + Guest.MARKER + ".");
        }
        return vm;
    }

    private boolean printsMarker(String id) {
        Request console =
                Request.get("vms", id, "console-log").query("follow", true).within(LONGEST_BOOT, LONGEST_BOOT);
        return client.stream(() -> console, body -> {
            try {
                return new BufferedReader(new InputStreamReader(body, UTF_8))
                        .lines()
                        .anyMatch(line -> line.contains(Guest.MARKER));
            } catch (UncheckedIOException silentOrCut) {
                return false;
            }
        });
    }

    private Document awaitJob(String id, Instant deadline) {
        terminal.progress(succeeded + " of " + jobs.size() + " jobs have succeeded");
        Document job = Workloads.JOBS.await(client, terminal, id, Workloads.JOB_ENDS, deadline);
        changes.checkNotCleared();
        changes.jobEnded(id);
        if (job.text("state").equals("succeeded")) {
            succeeded++;
        } else {
            terminal.error(Workloads.JOBS.describe(job) + ".");
        }
        return job;
    }

    private List<Document> events(String collection, Document workload) {
        return client.list(Request.get(collection, workload.text("id"), "events"));
    }

    private String summary(Timeline timeline) {
        String guests = vms.isEmpty()
                ? ""
                : booted + " of " + vms.size() + " VMs booted and printed " + Guest.MARKER + ", and ";
        return guests + succeeded + " of " + jobs.size() + " jobs succeeded, in " + Durations.format(timeline.length())
                + ".\n";
    }

    private String nextSteps(Running cluster, Environment environment) {
        String drover = requireNonNullElse(environment.get("DROVER_LAUNCHER"), "drover");
        List<String> steps =
                new ArrayList<>(cluster.export(environment).stream().toList());
        steps.add(drover + " job logs " + jobs.get(0));
        steps.add(drover + " job submit --array 1-20 --wait -- sleep 0.1");
        if (!vms.isEmpty()) {
            steps.add(drover + " vm create --image " + Guest.IMAGE + " --name mine --memory 16M --cpus 0.1 --wait");
            steps.add(drover + " vm console-log mine");
        }
        boolean usual = cluster.dataDir().equals(environment.dataDir());
        steps.add(drover + " down"
                + (usual ? "" : " --data-dir " + Text.quoted(cluster.dataDir().toString())));
        return "\nThe cluster is still up" + (vms.isEmpty() ? "" : ", without the demo's VMs") + ". Try:\n  "
                + String.join("\n  ", steps) + "\n";
    }
}
