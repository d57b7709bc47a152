package dev.drover.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.request.RequestReader;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** What jobs and VMs have in common on the command line. */
public record Workloads(String collection, String noun) {
    public static final Workloads JOBS = new Workloads("jobs", "Job");
    public static final Workloads VMS = new Workloads("vms", "VM");
    public static final List<String> JOB_ENDS = List.of("succeeded", "failed", "cancelled");
    /** The states of a job that has started, or never will. */
    public static final List<String> JOB_BEGUN = List.of("running", "suspended", "succeeded", "failed", "cancelled");

    /** The states that a VM does not leave unless it is told to, or its guest powers off. */
    public static final List<String> VM_SETTLED = List.of("running", "stopped", "failed", "deleted");

    public static final Duration FOR_EVER = Duration.ofDays(36_500);
    public static final Duration QUIET_STREAM = Duration.ofMinutes(10);
    private static final Duration LEAST_BETWEEN_WAITS = Duration.ofMillis(200);

    /** When {@code --timeout} runs out. */
    public static Instant deadline(Invocation call) {
        return Instant.now()
                .plus(requireNonNullElse(call.arguments().read(SharedOptions.TIMEOUT, Durations::parse), FOR_EVER));
    }

    /** Has the server wait for one of the states, in slices between which progress is shown. Fails at the deadline. */
    public Document await(Client client, Terminal terminal, String idOrName, List<String> states, Instant deadline) {
        return await(
                client,
                terminal,
                idOrName,
                new Goal("state", String.join(",", states), found -> states.contains(found.text("state"))),
                deadline);
    }

    /** What the server is asked to wait for, and how its answer shows that this has come. */
    public record Goal(String parameter, String value, Predicate<Document> reached) {
        /** The end of a VM's operation. */
        public static Goal operation(long number) {
            return new Goal(
                    "operation",
                    Long.toString(number),
                    vm -> vm.object("operation").number("number") != number || !Views.isBusy(vm));
        }
    }

    public Document await(Client client, Terminal terminal, String idOrName, Goal goal, Instant deadline) {
        Instant began = Instant.now();
        String id = idOrName;
        for (long slice = 1; ; slice = terminal.redraws() ? 1 : 10) {
            Instant asked = Instant.now();
            Duration left = asked.isBefore(deadline) ? Duration.between(asked, deadline) : Duration.ZERO;
            Duration time = Duration.ofSeconds(Math.min(slice, Durations.seconds(left)));
            Request wait = Request.get(collection, id, "wait")
                    .query(goal.parameter(), goal.value())
                    .query("timeoutSeconds", time.toSeconds())
                    .waiting(time);
            Document found = client.send(wait.within(wait.timeout(), Collections.min(List.of(wait.patience(), left))));
            if (goal.reached().test(found)) {
                return found;
            } else if (!Instant.now().isBefore(deadline)) {
                throw Failure.failed("Timed out. " + describe(found) + ".");
            }
            id = found.text("id");
            terminal.progress(
                    "Waited " + Durations.format(Duration.between(began, Instant.now())) + ". " + describe(found));
            if (Instant.now().isBefore(asked.plus(LEAST_BETWEEN_WAITS))) {
                Client.pause(LEAST_BETWEEN_WAITS);
            }
        }
    }

    public Document await(Invocation call, String id, List<String> states, Instant deadline) {
        return await(call.client(), call.terminal(), id, states, deadline);
    }

    /** "Job 41 failed: exited with status 3", "VM 7 is running". */
    public String describe(Document workload) {
        String state = workload.text("state");
        String verb = state.equals("cancelled") ? " was " : JOB_ENDS.contains(state) ? " " : " is ";
        String detail = Views.detail(workload);
        if (detail != null && detail.endsWith(".")) {
            detail = detail.substring(0, detail.length() - 1);
        }
        return noun + " " + workload.text("id") + verb + state + (detail == null ? "" : ": " + detail);
    }

    public String line(Document workload) {
        return Text.harmless(describe(workload)) + "\n";
    }

    public int why(Invocation call) {
        return Each.run(
                call,
                id -> call.client().send(Request.get(collection, id, "why")),
                why -> line(why) + Views.rulings(why));
    }

    public int events(Invocation call) {
        return Each.events(call, collection);
    }

    /** Copies a log to stdout byte for byte, resuming where it broke off. */
    public static int copyLog(Invocation call, Request log) {
        Request whole = call.arguments().has(SharedOptions.FOLLOW)
                ? log.query("follow", true).waiting(QUIET_STREAM)
                : log;
        AtomicLong copied = new AtomicLong();
        return call.client().streamLog(() -> whole.query("offset", copied.get()), (start, body) -> {
            copied.accumulateAndGet(start, Math::max);
            byte[] buffer = new byte[1 << 16];
            for (int count = body.read(buffer); count >= 0; count = body.read(buffer)) {
                call.terminal().write(buffer, count);
                copied.addAndGet(count);
            }
            return 0;
        });
    }

    /** A spec as the server would read it. This loads data binding, which is slow, so only dry runs and imports use it. */
    public static <T> T asServerReads(Document spec, Class<T> type) {
        byte[] json = JsonText.compact(spec).getBytes(UTF_8);
        if (json.length > RequestReader.MOST_BYTES) {
            throw Failure.failed(
                    "The spec is over " + Sizes.format(RequestReader.MOST_BYTES) + ". Keep large data in files.");
        }
        return RequestReader.read(json, type);
    }
}
