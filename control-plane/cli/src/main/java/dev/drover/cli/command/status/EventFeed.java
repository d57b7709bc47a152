package dev.drover.cli.command.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.client.Request;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Text;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** {@code events}: prints the server-sent events as they come, and resumes after the last if the stream breaks. */
final class EventFeed {
    private static final Option FOLLOW = Option.flag("--follow", "Print new events as they happen; as JSON, one a line")
            .or("-f");
    private static final Option AFTER = Option.of("--after", "POSITION", "Start after this event");
    private static final Duration BETWEEN_KEEP_ALIVES = Duration.ofMinutes(1);

    private final Invocation call;
    private final boolean follows;
    private @Nullable Long position;
    private boolean printedAny;

    private EventFeed(Invocation call) {
        this.call = call;
        this.follows = call.arguments().has(FOLLOW);
        this.position = call.arguments().read(AFTER, Values.whole(0, Long.MAX_VALUE));
        if (position == null && !follows) {
            position = 0L;
        }
    }

    static Command command() {
        return Command.of(
                "events",
                "Print what has happened in the cluster",
                "-f",
                call -> new EventFeed(call).run(),
                FOLLOW,
                AFTER);
    }

    private int run() {
        Request feed = Request.get("events").query("follow", follows).waiting(BETWEEN_KEEP_ALIVES);
        int status = call.client().stream(() -> feed.query("after", position), this::read);
        if (call.json() && !follows) {
            call.terminal().println(printedAny ? "\n]" : "[]");
        }
        return status;
    }

    private int read(InputStream body) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(body, UTF_8));
        StringBuilder data = new StringBuilder();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (line.startsWith("data:")) {
                data.append(line.substring("data:".length()).strip());
            } else if (line.matches(": after \\d{1,18}")) {
                position = Long.valueOf(line.substring(": after ".length()));
            } else if (line.isEmpty() && !data.isEmpty()) {
                Document event = JsonText.read(data.toString().getBytes(UTF_8), "An event");
                print(event);
                position = event.number("position");
                data.setLength(0);
            }
        }
        if (follows) {
            throw new EOFException("the server ended the feed");
        }
        return 0;
    }

    private void print(Document event) {
        if (!call.json()) {
            String line = Text.padded(event.text("position"), 6) + " " + event.text("at") + "  "
                    + Text.padded(event.text("kind") + " " + event.text("id"), 19) + " "
                    + Text.padded(event.text("type"), 15) + " "
                    + Text.padded(event.text("state"), 10) + " "
                    + (event.has("by") ? "by " + event.text("by") + (event.has("reason") ? ": " : "") : "")
                    + event.text("reason");
            call.terminal().println(Text.harmless(line.stripTrailing()));
        } else if (follows) {
            call.terminal().println(JsonText.compact(event));
        } else {
            call.terminal().print((printedAny ? ",\n  " : "[\n  ") + JsonText.compact(event));
        }
        printedAny = true;
    }
}
