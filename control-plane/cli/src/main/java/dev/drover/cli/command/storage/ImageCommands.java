package dev.drover.cli.command.storage;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.command.Views;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** {@code drover image}. */
public final class ImageCommands {
    /** The server hashes and syncs the whole file before it answers. */
    private static final Duration STORING = Duration.ofMinutes(10);

    private static final Option SHA256 =
            Option.of("--sha256", "HEX", "The checksum that it must have, such as its publisher's");

    private static final Option PRIVATE = Option.flag("--private", "Keep it to yourself, though you are an operator");
    private static final Option OWNER =
            Option.of("--owner", "USER", "Whose it is (default: yours, or else the shared one)");

    private static final Option USERS =
            Option.of("--users", "WHO,...", "Only with these: USER, @GROUP or account:NAME");

    private ImageCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "image add NAME FILE",
                        "Upload a qcow2 or raw disk image",
                        "debian debian-12.qcow2",
                        ImageCommands::add,
                        SHA256,
                        PRIVATE,
                        SharedOptions.KEY),
                Command.of("image list", "List your images and those that are shared", "", ImageCommands::list),
                Command.of(
                        "image show NAME...",
                        "Show images",
                        "debian",
                        call -> each(call, name -> Request.get("images", name)),
                        OWNER),
                Command.of(
                        "image share NAME...",
                        "Let every user, or some, see and boot images",
                        "debian",
                        call -> each(
                                call,
                                name -> Request.post("images", name, "share")
                                        .body(Document.empty()
                                                .with(
                                                        "users",
                                                        requireNonNullElse(
                                                                call.arguments().read(USERS, Values::names),
                                                                List.of("*"))))),
                        USERS,
                        OWNER),
                Command.of(
                        "image unshare NAME...",
                        "Make images private again; VMs that use them go on",
                        "debian",
                        call -> each(call, name -> Request.post("images", name, "unshare")),
                        OWNER),
                Command.of(
                        "image delete NAME...",
                        "Remove images that no VM uses",
                        "debian",
                        ImageCommands::delete,
                        OWNER));
    }

    private static int each(Invocation call, Function<String, Request> request) {
        return Each.run(call, name -> send(call, request.apply(name)), image -> Views.images(List.of(image)));
    }

    private static int delete(Invocation call) {
        return Each.run(
                call,
                name -> send(call, Request.delete("images", name)).with("name", name),
                gone -> "Image " + gone.text("name") + " is deleted\n");
    }

    private static Document send(Invocation call, Request request) {
        return call.client().send(request.query("owner", call.arguments().text(OWNER)));
    }

    private static int add(Invocation call) throws IOException {
        String name = Checks.imageName("The image's name", call.operand(0));
        String key = call.arguments().read(SharedOptions.KEY, Values::key);
        String expected = call.arguments().read(SHA256, ImageCommands::checksum);
        Path file = call.environment().path(call.operand(1));
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw Failure.failed(call.operand(1) + " is not a file that can be read. Name a qcow2 or raw disk image.");
        }
        // A refusal that comes in the middle of an upload looks like a broken connection, so try the token first.
        call.client().send(Request.get("images").query("limit", 1));
        Upload upload = new Upload(file, Files.size(file), call.terminal(), sha256());
        Request request = Request.post("images")
                .query("name", name)
                .query("sha256", expected)
                .query("shared", call.arguments().has(PRIVATE) ? "false" : null)
                .body(upload)
                .once(key);
        Document image = call.client().send(request.within(STORING, request.patience()));
        String sent = HexFormat.of().formatHex(upload.digest().digest());
        if (!image.text("sha256").equals(sent)) {
            String fault = "The image " + name + " has the SHA-256 " + image.text("sha256") + ", but " + call.operand(1)
                    + " has " + sent + ". ";
            // Under the user's own key, the answer may be about an image that an earlier command added.
            if (key != null) {
                throw Failure.failed(fault + "Delete the image, and add it under another --idempotency-key.");
            }
            call.terminal().error(fault + "It was damaged on the way, and is being deleted. Add it again.");
            call.client().send(Request.delete("images", name));
            return Failure.FAILED;
        }
        call.print(image, unused -> image.text("name") + "\n");
        return 0;
    }

    private static String checksum(String text) {
        if (!text.matches("\\p{XDigit}{64}")) {
            throw Values.notAllowed(text, "Give the 64 hexadecimal digits that sha256sum prints.");
        }
        return text.toLowerCase(Locale.ROOT);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("images")), Views::images);
        return 0;
    }

    private record Upload(Path file, long length, Terminal terminal, MessageDigest digest) implements Request.Body {
        @Override
        public String type() {
            return "application/octet-stream";
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            try (InputStream in = Files.newInputStream(file)) {
                digest.reset();
                byte[] buffer = new byte[1 << 20];
                for (long sent = 0; sent < length; ) {
                    int count = in.read(buffer, 0, (int) Math.min(buffer.length, length - sent));
                    if (count < 0 || Files.size(file) != length) {
                        throw Failure.failed(file + " changed during the upload. Add it again when it is complete.");
                    }
                    out.write(buffer, 0, count);
                    digest.update(buffer, 0, count);
                    sent += count;
                    terminal.progress("Uploaded " + Sizes.format(sent) + " of " + Sizes.format(length) + " ("
                            + sent * 100 / length + "%)");
                }
            }
        }
    }
}
