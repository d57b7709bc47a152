package dev.drover.cli.condor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Environment;
import dev.drover.cli.reading.Counts;
import dev.drover.cli.reading.Directive;
import dev.drover.cli.reading.HostTests;
import dev.drover.cli.reading.Mail;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one of a submit file's jobs asks of the site beyond CPUs, memory and GPUs: a container, named resources and mail. */
record SiteNeeds(Map<String, Directive> commands, Environment environment, Warnings warnings) {
    private static final Map<String, String> MAIL =
            Map.of("never", "", "always", "end,requeue", "complete", "end", "error", "fail", "start", "begin");

    Document over(Document spec) {
        List<Document> steps = new ArrayList<>(List.of(spec));
        for (UnaryOperator<Document> step : List.<UnaryOperator<Document>>of(
                this::withContainer, this::withDisk, this::withResources, this::withCapability, this::withMail)) {
            warnings.attempt(() -> steps.set(0, step.apply(steps.get(0))));
        }
        return steps.get(0);
    }

    private Document withContainer(Document spec) {
        Directive universe = commands.get("universe");
        Directive image = Stream.of("dockerimage", "containerimage", "my.singularityimage")
                .map(commands::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (universe != null && !universe.value().matches("(?i)vanilla|docker|container")) {
            throw universe.unsupported(
                    "There are the vanilla, docker and container universes. Have the executable start Java or mpirun.");
        } else if (image == null) {
            if (universe != null && !universe.value().equalsIgnoreCase("vanilla")) {
                throw universe.invalid("Name the image, with docker_image or container_image.");
            }
            return spec;
        }
        String name = Proc.unquoted(image);
        if (name.contains("://") && !name.startsWith("docker://")) {
            throw image.unsupported("Give a file that the hosts can read, or docker://IMAGE.");
        }
        return spec.with(
                "container",
                name.startsWith("docker://")
                        ? name
                        : image.equals(commands.get("dockerimage"))
                                ? "docker://" + name
                                : environment.path(name).normalize().toString());
    }

    /** In KiB, unless it has a unit. */
    private Document withDisk(Document spec) {
        Directive disk = commands.get("requestdisk");
        if (disk == null) {
            return spec;
        }
        Matcher size = Pattern.compile("(?i)(\\d{1,18}(?:\\.\\d{1,9})?) *(?:([kmgt])i?b?)?")
                .matcher(disk.value());
        if (!size.matches()) {
            warnings.ignored(disk, "only a plain size, such as 10GB, is set aside");
            return spec;
        }
        return Counts.withIfKnown(
                spec,
                disk,
                Resources.SCRATCH,
                () -> disk.bytes(size.group(1), Directive.unit(requireNonNullElse(size.group(2), "k"))),
                warnings);
    }

    private Document withResources(Document spec) {
        Document all = spec;
        for (String name : new TreeSet<>(commands.keySet())) {
            Directive request = requireNonNull(commands.get(name));
            if (Commands.asksForSitesOwn(name)) {
                all = Counts.withIfKnown(
                        all,
                        request,
                        Commands.resourceOf(request),
                        () -> Counts.read(request, request.value()),
                        warnings);
            }
        }
        Directive limits = commands.get("concurrencylimits");
        for (String limit : limits == null
                ? List.<String>of()
                : Values.names(Proc.unquoted(limits).replace(' ', ','))) {
            String[] parts = limit.split(":", 2);
            Directive from = requireNonNull(limits);
            all = Counts.withIfKnown(
                    all,
                    from.part(from.name() + " " + parts[0], ""),
                    parts[0],
                    () -> parts.length == 1 ? 1 : Counts.read(from, parts[1]),
                    warnings);
        }
        return all;
    }

    private Document withCapability(Document spec) {
        List<String> tests = new ArrayList<>();
        for (String end : List.of("minimum", "maximum")) {
            Directive bound = commands.get("gpus" + end + "capability");
            if (bound != null && !bound.value().matches("\\d{1,3}(\\.\\d{1,3})?")) {
                throw bound.invalid("Give a number, such as 7.5.");
            } else if (bound != null) {
                tests.add("TARGET.GpuCapability " + (end.equals("minimum") ? ">= " : "<= ") + bound.value());
            }
        }
        return tests.isEmpty()
                ? spec
                : spec.with(
                        "requirements",
                        (spec.has("requirements") ? "(" + spec.text("requirements") + ") && " : "")
                                + HostTests.all(tests));
    }

    private Document withMail(Document spec) {
        Directive when = commands.get("notification");
        return when == null
                ? spec
                : spec.with(
                        "notices",
                        Mail.notices(when, List.of(when.value()), MAIL, commands.get("notifyuser"), warnings));
    }
}
