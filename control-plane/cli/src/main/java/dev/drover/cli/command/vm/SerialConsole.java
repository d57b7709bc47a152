package dev.drover.cli.command.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Relay;
import dev.drover.cli.command.Views;
import dev.drover.cli.command.Workloads;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.RawMode;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.api.vm.ConsoleInput;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * {@code vm console}. One thread reads the keys, one sends them and one follows the guest's serial log, so that Ctrl-]
 * works whatever the server does.
 */
final class SerialConsole {
    private static final byte LEAVE = 0x1d;
    private static final List<String> OFF = List.of("stopped", "failed", "deleted");
    private static final List<String> SETTLED = List.of("running", "suspended", "stopped", "failed", "deleted");
    private static final Duration USUAL_LINGER = Duration.ofSeconds(2);
    /** How much longer a guest that never falls silent is listened to. */
    private static final Duration LONGEST_TALK = Duration.ofMinutes(1);

    private static final Duration LAST_KEYS = Duration.ofSeconds(1);
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(200);
    /** Long enough for an agent to restart. */
    private static final Duration LONGEST_OUTAGE = Duration.ofSeconds(30);

    private static final int MOST_QUEUED = 1 << 16;
    private static final int END_OF_KEYS = -1;

    private final Invocation call;
    private final Client client;
    private final Terminal terminal;
    private final Duration linger;
    private final BlockingQueue<Integer> keys = new ArrayBlockingQueue<>(MOST_QUEUED);
    private final CompletableFuture<Integer> status = new CompletableFuture<>();
    private volatile boolean leaving;
    private volatile long lastHeardNanos = System.nanoTime();
    /** The next byte to show of the log, which is the same on every host. */
    private long offset;

    SerialConsole(Invocation call, @Nullable Duration linger) {
        this.call = call;
        this.client = call.client();
        this.terminal = call.terminal();
        this.linger = requireNonNullElse(linger, USUAL_LINGER);
    }

    int run() {
        Document first = client.send(Request.get("vms", call.operand(0)));
        Document vm = first.text("state").equals("held") ? first : settled(first);
        String id = vm.text("id");
        if (!vm.text("state").matches("running|suspended")) {
            throw Failure.failed(Workloads.VMS.describe(vm) + ". A console needs a running VM; 'drover vm console-log "
                    + id + "' prints what it wrote before.");
        }
        // Old output is not shown again, since the terminal would answer the queries in it as if they were typed.
        offset = client.streamLog(
                () -> log(id).query("offset", -1), (start, body) -> Math.max(start, 0) + body.readAllBytes().length);
        List<Thread> threads = new ArrayList<>();
        try (RawMode mode = RawMode.enter(terminal)) {
            if (mode.isTerminal()) {
                terminal.note("Connected to VM " + id + ". Press Enter for a prompt, and Ctrl-] to leave.");
            }
            threads.add(Relay.start(status, () -> follow(vm)));
            threads.add(Relay.start(status, () -> sendKeys(vm, mode.isTerminal())));
            threads.add(Relay.start(status, () -> readKeys(mode.isTerminal())));
            int exit = status.join();
            if (mode.isTerminal() && leaving) {
                terminal.note("Left VM " + id + ".");
            }
            return exit;
        } catch (CompletionException e) {
            throw e.getCause() instanceof Failure failure ? failure : e;
        } finally {
            threads.forEach(Thread::interrupt);
        }
    }

    private void readKeys(boolean typed) throws IOException, InterruptedException {
        int key = System.in.read();
        for (; key >= 0 && key != LEAVE; key = System.in.read()) {
            // A pipe can wait for room, but a keyboard must still be heard when it says to leave.
            if (!typed || keys.remainingCapacity() > 1) {
                keys.put(key);
            }
        }
        leaving = typed || key == LEAVE;
        keys.put(END_OF_KEYS);
        if (typed) {
            Thread.sleep(LAST_KEYS.toMillis());
            status.complete(0);
        }
    }

    private void sendKeys(Document attached, boolean typed) throws InterruptedException {
        Document vm = attached;
        for (boolean more = true; more; ) {
            List<Integer> taken = new ArrayList<>(List.of(keys.take()));
            keys.drainTo(taken, ConsoleInput.MOST_BYTES - 1);
            more = !taken.removeIf(key -> key == END_OF_KEYS);
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            taken.forEach(bytes::write);
            try {
                vm = taken.isEmpty() ? vm : type(vm, bytes.toByteArray());
            } catch (Failure e) {
                if (!typed) {
                    throw e;
                }
                terminal.error("What you typed may be lost: " + e.getMessage());
            }
        }
        lastHeardNanos = System.nanoTime();
        Instant deadline = Instant.now().plus(linger).plus(LONGEST_TALK);
        while (!leaving && Instant.now().isBefore(deadline)) {
            Duration left = linger.minusNanos(System.nanoTime() - lastHeardNanos);
            if (left.toMillis() <= 0) {
                break;
            }
            Thread.sleep(left.toMillis());
        }
        status.complete(0);
    }

    /** Keys are sent again only after a move or a reboot, since a second try could otherwise type them twice. */
    private Document type(Document vm, byte[] bytes) {
        Request once = Request.post("vms", vm.text("id"), "console-input")
                .body(Document.empty().with("base64", Base64.getEncoder().encodeToString(bytes)));
        once = once.within(once.timeout(), Duration.ZERO);
        try {
            client.send(once);
            return vm;
        } catch (Failure e) {
            if (e.status() != Failure.FAILED) {
                throw e;
            }
            Document now = settled(client.send(Request.get("vms", vm.text("id"))));
            if (now.number("attempt") == vm.number("attempt")
                    || !now.text("state").equals("running")) {
                throw e;
            }
            client.send(once);
            return now;
        }
    }

    private void follow(Document attached) {
        Document vm = attached;
        Instant failingSince = null;
        while (!status.isDone()) {
            try {
                copy(vm.text("id"));
                failingSince = null;
            } catch (Failure e) {
                failingSince = requireNonNullElse(failingSince, Instant.now());
                if (e.status() != Failure.FAILED || Instant.now().isAfter(failingSince.plus(LONGEST_OUTAGE))) {
                    throw e;
                }
            }
            if (OFF.contains(vm.text("state"))) {
                break;
            }
            Document next = settled(client.send(Request.get("vms", vm.text("id"))));
            if (next.has("host") && !next.text("host").equals(vm.text("host"))) {
                terminal.note("VM " + next.text("id") + " is now on " + next.text("host") + ".");

            } else if (next.number("attempt") == vm.number("attempt")) {
                Client.pause(BETWEEN_TRIES);
            }
            vm = next;
        }
        if (!status.isDone()) {
            terminal.note(Workloads.VMS.describe(vm) + ".");
            status.complete(vm.text("state").equals("failed") ? Failure.FAILED : 0);
        }
    }

    /** Returns when the stream ends or breaks. It is not resumed here, since the guest may by then be on another host. */
    private void copy(String id) {
        Request request = log(id).query("follow", true).query("offset", offset).waiting(Workloads.QUIET_STREAM);
        client.streamLog(() -> request, (start, body) -> {
            byte[] buffer = new byte[1 << 14];
            offset = Math.max(offset, start);
            try {
                for (int count = body.read(buffer); count >= 0 && !status.isDone(); count = body.read(buffer)) {
                    terminal.write(buffer, count);
                    offset += count;
                    lastHeardNanos = System.nanoTime();
                }
                return true;
            } catch (IOException brokenOff) {
                return false;
            }
        });
    }

    /** Waits out a start, a move or a reboot. */
    private Document settled(Document found) {
        Document vm = found;
        Instant never = Instant.now().plus(Workloads.FOR_EVER);
        if (OFF.contains(vm.text("state")) && Views.isBusy(vm)) {
            vm = Workloads.VMS.await(
                    client,
                    terminal,
                    vm.text("id"),
                    Workloads.Goal.operation(vm.object("operation").number("number")),
                    never);
        }
        return SETTLED.contains(vm.text("state")) ? vm : Workloads.VMS.await(call, vm.text("id"), SETTLED, never);
    }

    private static Request log(String id) {
        return Request.get("vms", id, "console-log");
    }
}
