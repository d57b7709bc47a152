package dev.drover.cli.command.job;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Programs;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.job.Transfer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Uploads the files that travel with jobs, each once however many jobs name it. */
final class Inputs {
    private final Invocation call;
    private final Map<String, String> checksums = new HashMap<>();

    private record Archive(Path file, long length) implements Request.Body {
        @Override
        public String type() {
            return "application/octet-stream";
        }

        @Override
        public void writeTo(OutputStream out) throws IOException {
            Files.copy(file, out);
        }
    }

    private Inputs(Invocation call) {
        this.call = call;
    }

    /** The specs, with a checksum for every input. */
    static List<Document> uploaded(Invocation call, List<Document> specs) throws IOException {
        Inputs inputs = new Inputs(call);
        List<Document> all = new ArrayList<>();
        for (Document spec : specs) {
            Document array = spec.object("array");
            Map<String, Object> variations =
                    new LinkedHashMap<>(array.object("variations").fields());
            for (Map.Entry<String, Object> member : variations.entrySet()) {
                if (member.getValue() instanceof Document variation) {
                    member.setValue(inputs.filled(variation, spec.with(variation)));
                }
            }
            all.add(inputs.filled(spec, spec)
                    .with("array", variations.isEmpty() ? null : array.with("variations", new Document(variations))));
        }
        return all;
    }

    private Document filled(Document holder, Document job) throws IOException {
        List<Document> inputs = new ArrayList<>();
        for (Document input : holder.object("transfer").list("inputs", Document.class)) {
            String path = input.text("path");
            boolean program = job.list("command", String.class).indexOf("./" + Transfer.lastName(path)) == 0;
            inputs.add(
                    input.has("sha256") || path.isEmpty()
                            ? input
                            : input.with(
                                    "sha256",
                                    checksum(
                                            call.environment()
                                                    .path(job.text("workDir"))
                                                    .resolve(path),
                                            path.endsWith("/"),
                                            program)));
        }
        return inputs.isEmpty()
                ? holder
                : holder.with("transfer", holder.object("transfer").with("inputs", inputs));
    }

    private String checksum(Path path, boolean contents, boolean program) throws IOException {
        String key = contents + " " + program + " " + path;
        String checksum = checksums.get(key);
        if (checksum == null) {
            checksum = upload(path, contents, program);
            checksums.put(key, checksum);
        }
        return checksum;
    }

    /** The same files make the same archive, which is then not sent again. */
    private String upload(Path path, boolean contents, boolean program) throws IOException {
        if (!Files.exists(path) || path.getParent() == null) {
            throw Failure.failed("The input " + path + " does not exist. Correct its name: nothing was submitted.");
        } else if (Files.isRegularFile(path) && Files.size(path) > Transfer.MOST_BYTES) {
            throw tooLarge(path);
        }
        call.terminal().progress("Sending " + path);
        Path file = Files.createTempFile("drover-", ".tar");
        try {
            List<String> tar = List.of(
                    "tar",
                    "-chf-",
                    "--no-unquote",
                    "--blocking-factor=1",
                    "--sort=name",
                    "--mtime=@0",
                    "--owner=0",
                    "--group=0",
                    "--numeric-owner",
                    "--mode=" + (program ? "u+rwx" : "u+rw"),
                    "--directory=" + (contents ? path : path.getParent()),
                    contents ? "." : "./" + path.getFileName());
            String checksum = Programs.run("read the input " + path, tar, out -> copy(out, file, path));
            try {
                call.client().send(Request.get("inputs", checksum));
            } catch (Failure e) {
                if (!"not-found".equals(e.code())) {
                    throw e;
                }
                call.client()
                        .send(Request.put("inputs", checksum)
                                .body(new Archive(file, Files.size(file)))
                                .waiting(Duration.ofMinutes(2)));
            }
            return checksum;
        } finally {
            Files.delete(file);
        }
    }

    private static String copy(InputStream archive, Path file, Path input) throws IOException {
        try (DigestOutputStream out = new DigestOutputStream(Files.newOutputStream(file), Sha256.digest())) {
            byte[] buffer = new byte[1 << 16];
            long size = 0;
            for (int count; (count = archive.read(buffer)) >= 0; out.write(buffer, 0, count)) {
                if ((size += count) > Transfer.MOST_BYTES) {
                    throw tooLarge(input);
                }
            }
            return HexFormat.of().formatHex(out.getMessageDigest().digest());
        }
    }

    private static Failure tooLarge(Path input) {
        return Failure.failed("The input " + input + " is over " + Sizes.format(Transfer.MOST_BYTES)
                + ", the most that travels with a job. Keep it on a shared file system.");
    }
}
