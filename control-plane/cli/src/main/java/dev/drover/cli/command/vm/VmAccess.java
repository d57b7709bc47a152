package dev.drover.cli.command.vm;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Request;
import dev.drover.cli.image.Download;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Durations;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The {@code drover vm} commands that reach a guest's screen and its SSH server. */
final class VmAccess {
    private static final Option PORT = Option.of("--port", "N", "The port to listen on (default: any that is free)");
    private static final Option TIMEOUT =
            Option.of("--timeout", "DURATION", "How long to wait for the guest to answer (default 5m)");
    private static final Option STDIO =
            Option.flag("--stdio", "Only carry standard input and output to a guest behind NAT, as a ProxyCommand");

    private static final Duration USUAL_WAIT = Duration.ofMinutes(5);

    private VmAccess() {}

    static List<Command> table() {
        return List.of(
                Command.of(
                        "vm vnc VM",
                        "Open a local port through which a VNC viewer sees a guest's screen",
                        "web-1 --port 5901",
                        call -> new VncPort(call)
                                .serve(requireNonNullElse(call.arguments().read(PORT, Values.whole(1, 65535)), 0L)
                                        .intValue()),
                        PORT),
                Command.of(
                        "vm screenshot VM FILE",
                        "Save a guest's screen as a PNG",
                        "web-1 screen.png",
                        VmAccess::screenshot),
                Command.of(
                        "vm ssh USER@VM [ARG...]",
                        "Wait until a guest answers, and log in; ssh gets what follows --",
                        "debian@web-1 -- uptime",
                        VmAccess::ssh,
                        TIMEOUT,
                        STDIO));
    }

    private static int screenshot(Invocation call) throws IOException {
        new Download(call, call.operand(1))
                .of(Request.get("vms", call.operand(0), "screenshot").waiting(Duration.ofSeconds(30)), file -> {
                    if (!new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1)
                            .matches("(?s).PNG.*IEND.{4}")) {
                        throw Failure.failed("The picture broke off. Try again.");
                    }
                });
        return 0;
    }

    private static int ssh(Invocation call) throws IOException {
        List<String> operands = call.arguments().operands();
        String[] login = operands.get(0).split("@", 2);
        String vm = login[login.length - 1];
        if (call.arguments().has(STDIO)) {
            return new GuestSsh(call, call.client().send(Request.get("vms", vm))).carry();
        }
        Instant deadline =
                Instant.now().plus(requireNonNullElse(call.arguments().read(TIMEOUT, Durations::parse), USUAL_WAIT));
        return GuestSsh.await(call, vm, deadline)
                .login(login.length == 2 ? login[0] : null, operands.subList(1, operands.size()));
    }
}
