package dev.drover.cli.template;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Fault;
import dev.drover.cli.reading.Warnings;
import dev.drover.cli.syntax.Values;
import dev.drover.protocol.Suggestions;
import dev.drover.protocol.api.Checks;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a template's attributes into a spec. */
final class Translation {
    private static final List<String> KNOWN = List.of(
            "memory",
            "cpu",
            "vcpu",
            "name",
            "disk",
            "nic",
            "context",
            "submit_on_hold",
            "sched_requirements",
            "sched_rank");

    private final List<Attribute> written;
    private final Overrides overrides;
    private final Warnings warnings;
    private final Section top;

    Translation(List<Attribute> written, Overrides overrides, Warnings warnings) {
        this.written = written;
        this.overrides = overrides;
        this.warnings = warnings;
        this.top = new Section(
                written.stream()
                        .filter(attribute -> !overrides.attributes().contains(attribute.name()))
                        .toList(),
                warnings);
    }

    Document spec() {
        Attribute name = top.take("NAME");
        Attribute memory = required("MEMORY", "the guest's memory in MiB, such as MEMORY = 1024");
        Attribute cpu = required("CPU", "the share of the host to reserve, such as CPU = 0.5");
        Attribute vcpu = top.take("VCPU");
        Attribute hold = top.take("SUBMIT_ON_HOLD");
        Attribute requirements = top.take("SCHED_REQUIREMENTS", "REQUIREMENTS");
        Attribute rank = top.take("SCHED_RANK", "RANK");
        Attribute context = top.take("CONTEXT");
        Attribute inputs = top.take("USER_INPUTS");
        Attribute lock = top.take("LOCK");
        Attribute datastore = top.take("SCHED_DS_REQUIREMENTS");
        Document spec = Document.empty()
                .with("name", name == null ? null : name.text())
                .with("cpus", cpu == null ? null : cpu.checked(Values::cpus))
                .with("vcpus", vcpu == null ? 1 : vcpu.whole(1, 255, "cores"))
                .with("memoryBytes", memory == null ? null : memory.mebibytes(2));
        Disks disks = new Disks(top.takeAll("DISK"), warnings);
        List<Document> nics = new Nics(warnings).read(top.takeAll("NIC"), top.take("NIC_DEFAULT"));
        List<Document> cards = nics.isEmpty()
                        && written.stream()
                                .anyMatch(attribute -> attribute.name().equals("NIC") && !attribute.isEmpty())
                ? new Nics(warnings).onlyFirewalls(written)
                : nics;
        Document hardware = new Hardware(disks, warnings).take(top);
        Map<String, Object> own = ownAttributes();
        if (inputs != null) {
            inputs.vector().forEach(input -> answer(input, own));
        }
        Context reader = new Context(written, own.keySet(), nics, overrides, warnings);
        return spec.with("disks", disks.disks())
                .with("cdroms", disks.cdroms())
                .with("hardware", hardware)
                .with("datastore", datastore == null ? null : datastore(datastore))
                .with(
                        "protect",
                        (lock != null && (lock.items() != null || !lock.is("no|none|unlock|false|0"))) ? true : null)
                .with("nics", cards.isEmpty() ? null : cards)
                .with("context", context == null ? null : reader.read(context))
                .with("contextFiles", reader.files())
                .with("requirements", requirements == null ? null : Requirements.translate(requirements, warnings))
                .with("rank", rank == null ? null : Rank.translate(rank, warnings))
                .with("held", (hold != null && hold.isYes()) ? true : null)
                .with("attributes", own.isEmpty() ? null : new Document(own));
    }

    private static String datastore(Attribute requirement) {
        Matcher named = Pattern.compile("(?i)NAME\\s*+=\\s*+(\"?)([A-Za-z0-9][\\w.-]{0,127})\\1")
                .matcher(requirement.text());
        if (!named.matches()) {
            throw requirement.refused(
                    "chooses a datastore by more than its name.",
                    "Write NAME = \\\"shared\\\", or remove it and give --datastore NAME.");
        }
        return named.group(2);
    }

    private @Nullable Attribute required(String name, String what) {
        Attribute attribute = top.take(name);
        if (attribute == null && !overrides.attributes().contains(name)) {
            throw new Fault(0, name + " is missing. Give " + what + ".");
        }
        return attribute;
    }

    /** What is left is the user's own data. */
    private Map<String, Object> ownAttributes() {
        Map<String, Object> own = new LinkedHashMap<>();
        for (Attribute attribute : top.takeRest()) {
            Optional<String> meant = Suggestions.closest(Checks.shortened(attribute.name()), KNOWN);
            if (meant.isPresent() || (attribute.items() != null && !attribute.isEmpty())) {
                warnings.add(
                        attribute,
                        "is only kept as an attribute of your own."
                                + meant.map(near -> " Did you mean " + near.toUpperCase(Locale.ROOT) + "?")
                                        .orElse(""));
            }
            if (attribute.items() == null) {
                own.put(attribute.name(), attribute.value());
            } else {
                new Section(attribute.vector(), warnings)
                        .takeRest()
                        .forEach(item -> own.put(item.path(), item.value()));
            }
        }
        return own;
    }

    /** An input is {@code M|type|question|choices|default}, with O for M if it may be left out. Nobody is asked here. */
    private void answer(Attribute input, Map<String, Object> own) {
        if (overrides.attributes().contains(input.name())
                || written.stream().anyMatch(other -> other.name().equals(input.name()) && !other.isEmpty())) {
            return;
        }
        String[] parts = input.text().split("\\|", 5);
        String usual = parts.length == 5 ? parts[4].strip() : "";
        if (KNOWN.contains(input.name().toLowerCase(Locale.ROOT))) {
            warnings.ignored(input, "nobody is asked, so write " + input.name() + " in the template");
        } else if (usual.isEmpty() && parts[0].strip().equalsIgnoreCase("M")) {
            throw input.refused("must be answered.", "Give --attribute " + Checks.shortened(input.name()) + "=VALUE.");
        } else {
            own.put(input.name(), usual);
        }
    }
}
