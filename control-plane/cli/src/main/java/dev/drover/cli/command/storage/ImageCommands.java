package dev.drover.cli.command.storage;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.image.Converter;
import dev.drover.cli.image.Download;
import dev.drover.cli.image.Upload;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code drover image}. */
public final class ImageCommands {
    private static final Option FILE =
            Option.flag("--file", "It is no disk, but a file for context CDs, and is kept as it is");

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
                        "Upload a disk image or an ISO; VMDK, VHDX, VHD and VDI are converted",
                        "debian debian-12.qcow2",
                        ImageCommands::add,
                        SHA256,
                        PRIVATE,
                        FILE,
                        SharedOptions.KEY),
                Command.of(
                        "image download NAME FILE",
                        "Save an image as a file",
                        "debian debian.qcow2",
                        ImageCommands::download,
                        OWNER),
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
        return Each.run(call, name -> send(call, request.apply(name)), image -> images(List.of(image)));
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
        String name = Checks.displayName("The image's name", call.operand(0));
        String key = call.arguments().read(SharedOptions.KEY, Values::key);
        String expected = call.arguments().read(SHA256, ImageCommands::checksum);
        Path file = call.environment().path(call.operand(1));
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw Failure.failed(call.operand(1) + " is not a file that can be read. Name a disk image or an ISO.");
        } else if (call.arguments().has(FILE) || !Converter.isForeign(file)) {
            return add(call, name, file, expected, key);
        } else if (expected != null && !expected.equals(Download.sha256(Files.newInputStream(file)))) {
            throw Failure.failed(call.operand(1) + " does not have the SHA-256 " + expected + ". Fetch it again.");
        }
        try (Converter converter = new Converter(call.environment(), call.terminal())) {
            return add(call, name, converter.convert(call.operand(1), file), null, key);
        }
    }

    private static int download(Invocation call) throws IOException {
        Download download = new Download(call, call.operand(1)).toNewFile();
        Document image = send(call, Request.get("images", call.operand(0)));
        download.of(
                Request.get("images", call.operand(0), "content")
                        .query("owner", call.arguments().text(OWNER)),
                file -> {
                    if (!Download.sha256(Files.newInputStream(file)).equals(image.text("sha256"))) {
                        throw Failure.failed(
                                "What arrived does not have the image's checksum, so it was not kept. Try again.");
                    }
                });
        call.print(image, unused -> "");
        return 0;
    }

    private static int add(Invocation call, String name, Path file, @Nullable String expected, @Nullable String key)
            throws IOException {
        Upload upload = Upload.of(call.operand(1), file, call.terminal());
        Document image = upload.send(
                call.client(),
                Request.post("images")
                        .query("name", name)
                        .query("sha256", expected)
                        .query("shared", call.arguments().has(PRIVATE) ? "false" : null)
                        .query("file", call.arguments().has(FILE) ? "true" : null)
                        .once(key));
        String sent = upload.sent();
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

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("images")), ImageCommands::images);
        return 0;
    }

    private static Table images(List<Document> images) {
        Table table = new Table().row("NAME", "FORMAT", "SIZE", "DISK", "OWNER", "SHARED", "AGE", "COPIES", "DETAIL");
        for (Document image : images) {
            table.row(
                    image.text("name"),
                    image.text("format"),
                    Cells.size(image, "sizeBytes"),
                    Cells.size(image, "virtualSizeBytes"),
                    image.text("owner"),
                    image.has("users")
                            ? Cells.names(image, "users", "yes", "no").replace(", ", ",")
                            : image.is("shared") ? "yes" : "no",
                    Cells.age(image, "addedAt"),
                    image.find("copies"),
                    image.find("reason"));
        }
        return table;
    }
}
