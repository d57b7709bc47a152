package dev.drover.cli.condor;

import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.Glob;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.Checks;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The paths that {@code queue matching} finds, each pattern's in the order of their names. */
final class Globs {
    private static final int MOST_LOOKED_AT = 2_000_000;

    private final Directive statement;
    private final Path here;
    private int lookedAt;

    private Globs(Directive statement, Path here) {
        this.statement = statement;
        this.here = here;
    }

    /** The kind is {@code files}, {@code dirs} or anything else for both. */
    static List<String> matching(Directive statement, List<String> patterns, String kind, Path here) {
        Globs globs = new Globs(statement, here);
        Set<String> found = new LinkedHashSet<>();
        for (String pattern : patterns) {
            List<String> paths = List.of(pattern.startsWith("/") ? "/" : "");
            for (String step : pattern.split("/", -1)) {
                paths = step.isEmpty()
                        ? paths
                        : paths.stream()
                                .flatMap(path -> globs.within(path, step).stream())
                                .toList();
            }
            paths.stream()
                    .filter(path -> !kind.equals(Files.isDirectory(here.resolve(path)) ? "files" : "dirs"))
                    // As in HTCondor, a directory ends in a slash.
                    .map(path -> Files.isDirectory(here.resolve(path)) && !path.endsWith("/") ? path + "/" : path)
                    .forEach(found::add);
        }
        return List.copyOf(found);
    }

    private List<String> within(String directory, String step) {
        String prefix = directory.isEmpty() || directory.endsWith("/") ? directory : directory + "/";
        if (!step.matches(".*[*?\\[].*") || !Files.isDirectory(here.resolve(directory))) {
            return Files.exists(here.resolve(prefix + step)) ? List.of(prefix + step) : List.of();
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(here.resolve(directory))) {
            com.google.re2j.Pattern pattern = com.google.re2j.Pattern.compile(Glob.toPattern(step));
            List<String> names = new ArrayList<>();
            for (Path entry : entries) {
                String name = entry.getFileName().toString();
                if (++lookedAt > MOST_LOOKED_AT) {
                    throw statement.invalid("That takes over " + MOST_LOOKED_AT + " files to search. Narrow it.");
                } else if (pattern.matches(name) && (step.startsWith(".") || !name.startsWith("."))) {
                    names.add(prefix + name);
                }
            }
            Collections.sort(names);
            return names;
        } catch (IOException e) {
            throw statement.invalid("It cannot be searched: " + Failure.describe(e) + ".");
        } catch (com.google.re2j.PatternSyntaxException e) {
            throw statement.invalid("'" + Checks.shortened(step) + "' is not a pattern. Use *, ? and [a-z].");
        }
    }
}
