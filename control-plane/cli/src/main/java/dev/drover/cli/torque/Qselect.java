package dev.drover.cli.torque;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.reading.ShortOptions;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code qselect}. It names an array's members one by one, which is how tools know them. */
final class Qselect {
    private Qselect() {}

    static int run(Invocation call, ShortOptions given) {
        String letters = requireNonNullElse(given.text('s'), "CEHQRSTW");
        if (!given.operands().isEmpty() || !letters.matches("[CEHQRSTW]+")) {
            throw Failure.usage(
                    "It takes only options, and -s takes some of the letters CEHQRSTW. See qselect --help.");
        }
        String queue = given.text('q');
        call.terminal()
                .print(new Listing(call.client(), true, true)
                        .all(queue == null ? null : Qstat.queue(queue), given.text('u')).stream()
                                .filter(job -> letters.contains(job.state())
                                        && is(given.text('N'), job.spec().text("name"))
                                        && is(
                                                given.text('A'),
                                                requireNonNullElse(
                                                        job.spec().find("account"),
                                                        job.spec()
                                                                .object("origin")
                                                                .text("account")))
                                        && is(given.text('r'), job.spec().is("rerunnable") ? "y" : "n"))
                                .map(job -> job.id() + "\n")
                                .collect(Collectors.joining()));
        return 0;
    }

    private static boolean is(@Nullable String wanted, String value) {
        return wanted == null || wanted.equals(value);
    }
}
