package dev.drover.cli.condor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Overlay;
import dev.drover.protocol.api.request.RequestReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Gathers a file's jobs into an array, whose indices are their $(Process). A job that needs something else of its host starts
 * another array, as does one for which the array has no room left.
 */
final class Cluster {
    private static final String[] VARYING = {
        "command", "env", "workDir", "stdin", "stdout", "stderr", "transfer", "eventLog"
    };

    /** Leaves room for the warnings, and for the id in place of each $(Cluster). */
    private static final int ROOM = RequestReader.MOST_ARRAY_BYTES - (16 << 10);

    private static final int BYTES_A_CHECKSUM = 80;
    private static final int MOST_ARRAYS = 1000;

    private final Document options;
    private final List<Part> parts = new ArrayList<>();
    private int jobs;

    private static final class Part {
        final Document first;
        final Document fixed;
        final int from;
        final Map<String, Object> variations = new LinkedHashMap<>();
        int to;
        int bytes;

        Part(Document first, int index) {
            this.first = first;
            fixed = first.without(VARYING);
            from = index;
            to = index;
            // The submitter's environment has a limit of its own, and does not take the room of the differences.
            bytes = size(first.without("origin"));
        }

        boolean takes(Document job, int index) {
            Map<String, Object> differences = new LinkedHashMap<>();
            for (String field : VARYING) {
                Object value = job.fields().get(field);
                if (!Objects.equals(value, first.fields().get(field))) {
                    if (value == null) {
                        return false;
                    }
                    differences.put(field, value);
                }
            }
            int more = differences.isEmpty() ? 0 : size(new Document(differences)) + 10;
            if (bytes + more > ROOM || !job.without(VARYING).equals(fixed)) {
                return false;
            } else if (more > 0) {
                variations.put(Integer.toString(index), new Document(differences));
            }
            bytes += more;
            to = index;
            return true;
        }
    }

    Cluster(Document options) {
        this.options = options;
    }

    private static int size(Document fields) {
        return JsonText.compact(fields).getBytes(UTF_8).length
                + BYTES_A_CHECKSUM
                        * fields.object("transfer")
                                .list("inputs", Document.class)
                                .size();
    }

    void add(Document fromFile, Directive statement) {
        Document job = Overlay.of(fromFile, options);
        if (jobs > 0 && options.has("array")) {
            throw new Fault(
                    statement.line(), "The file queues several jobs, so --array cannot go with it. Leave that out.");
        } else if (parts.isEmpty() || !parts.get(parts.size() - 1).takes(job, jobs)) {
            if (parts.size() == MOST_ARRAYS || (!parts.isEmpty() && job.has("array"))) {
                throw new Fault(
                        statement.line(),
                        "The jobs are too many, or too unlike, for "
                                + (job.has("array") ? "max_materialize to hold across them" : MOST_ARRAYS + " arrays")
                                + ". Split the file.");
            }
            parts.add(new Part(job, jobs));
        }
        jobs++;
    }

    List<Document> specs() {
        if (jobs == 1) {
            Document only = parts.get(0).first;
            return List.of(options.has("array") ? only : only.without("array"));
        }
        return parts.stream()
                .map(part -> part.first.with(
                        "array",
                        part.first
                                .object("array")
                                .with(
                                        "indices",
                                        part.from == part.to ? Integer.toString(part.from) : part.from + "-" + part.to)
                                .with("variations", part.variations.isEmpty() ? null : new Document(part.variations))))
                .toList();
    }
}
