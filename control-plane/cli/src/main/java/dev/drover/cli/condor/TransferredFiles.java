package dev.drover.cli.condor;

import static java.util.Objects.requireNonNull;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.api.job.Transfer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of a job's files travel with it. They do if the file says so, or lists any. */
record TransferredFiles(Map<String, Directive> commands, Path executable, Path directory, Warnings warnings) {
    private boolean travels() {
        Directive should = commands.get("shouldtransferfiles");
        Directive listed = Stream.of(
                        "transferinputfiles", "transferoutputfiles", "transferoutputremaps", "whentotransferoutput")
                .map(commands::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (should == null) {
            return listed != null;
        } else if (!should.value().matches("(?i)yes|no|if_needed|true|false")) {
            throw should.invalid("Give YES, NO or IF_NEEDED.");
        }
        boolean refused = should.value().matches("(?i)no|false");
        if (refused && listed != null && !Macros.command(listed.name()).equals("whentotransferoutput")) {
            throw listed.invalid("should_transfer_files is NO. Remove one of the two.");
        }
        return !refused;
    }

    private boolean executableTravels() {
        Directive asked = commands.get("transferexecutable");
        // In the docker universe, an absolute path is one inside the image.
        boolean ofTheImage = commands.containsKey("dockerimage")
                && requireNonNull(commands.get("executable")).value().startsWith("/");
        return travels() && (asked == null ? !ofTheImage : Constants.truth(asked));
    }

    String program() {
        return executableTravels() ? "./" + Transfer.lastName(executable.toString()) : executable.toString();
    }

    @Nullable
    Document transfer() {
        if (!travels()) {
            return null;
        }
        Directive when = commands.get("whentotransferoutput");
        if (when != null && when.value().matches("(?i)on_success|on_exit_or_evict")) {
            warnings.add(
                    when,
                    "is taken as ON_EXIT: outputs return whenever the job ends by itself, and an evicted job starts afresh.");
        } else if (when != null && !when.value().equalsIgnoreCase("on_exit")) {
            throw when.invalid("Give ON_EXIT.");
        }
        Set<String> inputs = new LinkedHashSet<>(executableTravels() ? List.of(executable.toString()) : List.of());
        Directive stdin = commands.get("input");
        Stream.concat(
                        Stream.ofNullable(stdin).map(Directive::value).filter(path -> !path.equals("/dev/null")),
                        list("transferinputfiles").stream())
                .forEach(path -> inputs.add(directory.resolve(path).normalize() + (path.endsWith("/") ? "/" : "")));
        return Document.empty()
                .with(
                        "inputs",
                        inputs.stream()
                                .map(path -> Document.empty().with("path", path))
                                .toList())
                .with("outputs", commands.containsKey("transferoutputfiles") ? outputs() : null)
                .with("remaps", remaps());
    }

    private List<String> list(String command) {
        Directive list = commands.get(command);
        if (list == null) {
            return List.of();
        } else if (list.value().contains("://")) {
            throw list.unsupported("Nothing is fetched from, or sent to, a URL. Do that in the job.");
        }
        return Stream.of(Proc.unquoted(list).split(","))
                .map(String::strip)
                .filter(path -> !path.isEmpty())
                .toList();
    }

    private List<String> outputs() {
        List<String> outputs = list("transferoutputfiles");
        if (outputs.stream().anyMatch(path -> path.startsWith("/") || path.endsWith("/"))) {
            throw requireNonNull(commands.get("transferoutputfiles"))
                    .unsupported("Name files or directories inside the job's own, with no slash at either end.");
        }
        return outputs;
    }

    private @Nullable Document remaps() {
        Directive remaps = commands.get("transferoutputremaps");
        if (remaps == null) {
            return null;
        }
        Map<String, Object> places = new LinkedHashMap<>();
        for (String remap : Proc.unquoted(remaps).split(";", -1)) {
            String[] pair = remap.split("=", 2);
            if (remap.contains("://")) {
                throw remaps.unsupported("Nothing is sent to a URL. Do that in the job.");
            } else if (pair.length == 2 && !pair[0].isBlank() && !pair[1].isBlank()) {
                places.put(Transfer.lastName(pair[0].strip()), pair[1].strip());
            } else if (!remap.isBlank()) {
                throw remaps.invalid("Write it like \"a.txt = out/a.txt; b.txt = out/b.txt\".");
            }
        }
        return new Document(places);
    }
}
