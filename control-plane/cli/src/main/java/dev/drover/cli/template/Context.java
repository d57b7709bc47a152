package dev.drover.cli.template;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.reading.Warnings;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code CONTEXT}. The host fills in the VM's own values, its attributes and its cards' addresses when it makes the
 * CD, so those references are only checked. Every other is filled in here, or named.
 */
final class Context {
    private static final Pattern REFERENCE =
            Pattern.compile("(?<!\\\\)\\$(?<name>\\w++)(?:\\[(?<inside>[^\\[\\]]*+)])?");
    private static final Pattern INSIDE = Pattern.compile(
            "\\s*+(?<item>\\w++)\\s*+(?:,\\s*+(?<key>\\w++)\\s*+=\\s*+(?<quote>\"?)(?<value>[^\"]*?)\\k<quote>\\s*+)?");
    private static final Pattern FILE =
            Pattern.compile("(?i)\\$FILE\\[\\s*+IMAGE(?:_ID)?\\s*+=\\s*+(?:\"([^\"]*+)\"|([^\\s,\\]]++))[^\\]]*+]");
    private static final int LONGEST_INSIDE = 500;
    private static final List<String> OF_VM = List.of("VMID", "NAME", "CPU", "VCPU", "MEMORY");
    private static final List<String> OF_CARD = List.of(
            "NIC_ID",
            "NETWORK",
            "NETWORK_ID",
            "BRIDGE",
            "MODEL",
            "MAC",
            "IP",
            "NETWORK_MASK",
            "NETWORK_ADDRESS",
            "GATEWAY",
            "DNS");

    private final Map<String, List<Attribute>> written;
    private final Set<String> kept;
    private final List<Document> nics;
    private final Overrides overrides;
    private final Warnings warnings;
    private final List<Document> files = new ArrayList<>();
    private int room = VmSpec.MOST_BYTES;

    /** {@code kept} names the attributes that go into the spec. */
    Context(List<Attribute> written, Set<String> kept, List<Document> nics, Overrides overrides, Warnings warnings) {
        this.written = written.stream().collect(Collectors.groupingBy(Attribute::name));
        this.kept = kept;
        this.nics = nics;
        this.overrides = overrides;
        this.warnings = warnings;
    }

    Document read(Attribute context) {
        Map<String, Object> variables = new LinkedHashMap<>();
        for (Attribute item : new Section(context.vector(), warnings).takeRest()) {
            if (item.name().matches("FILES|FILES_DS")) {
                readFiles(item);
            } else if (!overrides.context().contains(item.name())) {
                judge(item);
                variables.put(item.name(), filledIn(item));
            }
        }
        return new Document(variables);
    }

    /** Each has an image, or a path on this machine that the caller is to read. Absent if there are none. */
    @Nullable
    List<Document> files() {
        return files.isEmpty() ? null : files;
    }

    private void readFiles(Attribute item) {
        if (item.name().equals("FILES")) {
            for (String path : item.isEmpty() ? new String[0] : item.text().split("\\s+", -1)) {
                warnings.add(item, "sends " + Checks.shortened(path) + " from this machine to the guest.");
                files.add(Document.empty()
                        .with("name", path.substring(path.lastIndexOf('/') + 1))
                        .with("path", path));
            }
            return;
        } else if (!FILE.matcher(item.text()).replaceAll("").isBlank()) {
            throw item.refused("is " + item.quoted() + ".", "Write each file as $FILE[IMAGE=\\\"NAME\\\"].");
        }
        FILE.matcher(item.text())
                .results()
                .map(file -> requireNonNullElse(file.group(1), file.group(2)))
                .forEach(image -> {
                    item.checked(text -> Checks.displayName("It", image));
                    files.add(Document.empty().with("name", image).with("image", image));
                });
    }

    private void judge(Attribute item) {
        if (Character.isDigit(item.name().charAt(0))) {
            throw item.refused("cannot be a shell variable.", "Begin its name with a letter.");

        } else if (item.name().matches("TOKEN|REPORT_READY") && item.is("yes")) {
            warnings.add(item, "reaches the guest, but there is no OneGate for it to call.");
        } else if (item.name().matches("TARGET|DEV_PREFIX") && !item.isEmpty()) {
            warnings.add(item, "does not place the CD. The guest finds it by its label, CONTEXT.");
        }
    }

    private String filledIn(Attribute item) {
        StringBuilder filled = new StringBuilder();
        Matcher reference = REFERENCE.matcher(item.value());
        while (filled.length() <= room && reference.find()) {
            reference.appendReplacement(filled, "");
            filled.append(valueOf(item, reference));
        }
        room -= reference.appendTail(filled).length();
        if (room < 0) {
            throw item.refused(
                    "takes the context over " + Sizes.format(VmSpec.MOST_BYTES) + ".", "Keep large data in an image.");
        }
        return filled.toString();
    }

    private String valueOf(Attribute item, Matcher reference) {
        String name = reference.group("name").toUpperCase(Locale.ROOT);
        String inside = reference.group("inside");
        String uses = "uses " + Checks.shortened(reference.group());
        List<Attribute> named = written.getOrDefault(name, List.of());
        boolean vector = !named.isEmpty() && named.get(0).items() != null;
        if (inside != null && (vector || name.matches("NIC|NETWORK|USER|FILE|IMAGE"))) {
            Matcher parts = INSIDE.matcher(inside);
            if (inside.length() <= LONGEST_INSIDE && parts.matches()) {
                Query query = new Query(
                        parts.group("item").toUpperCase(Locale.ROOT),
                        parts.group("key") == null ? null : parts.group("key").toUpperCase(Locale.ROOT),
                        requireNonNullElse(parts.group("value"), ""));
                if (name.matches("NIC|NETWORK")) {
                    checkCard(item, uses, query);
                    return reference.group();
                } else if (name.equals("USER") && query.item().equals("SSH_PUBLIC_KEY")) {
                    return sshKeys(item, uses);
                }
                Optional<String> found = named.stream()
                        .flatMap(candidate -> query.in(candidate).stream())
                        .findFirst();
                // A value with references of its own would reach the host unchecked.
                if (found.isPresent() && !REFERENCE.matcher(found.get()).find()) {
                    return found.get();
                }
            }
            throw item.refused(uses + ", which Drover cannot fill in.", "Write the value itself.");
        } else if (OF_VM.contains(name)
                || kept.contains(name)
                || overrides.attributes().contains(name)) {
            return reference.group();
        } else if (!named.isEmpty() && !vector) {
            return named.get(0).value() + reference.group().substring(1 + name.length());
        } else if (name.matches("TEMPLATE|UID|UNAME|GID|GNAME")
                || reference.group().equals(item.value())) {
            throw item.refused(
                    uses + ", which has no value here.",
                    "Write the value itself, or give --attribute " + Checks.shortened(name) + "=VALUE.");
        }
        warnings.add(item, uses + ", which is no attribute, so the guest gets it as written.");
        return reference.group();
    }

    /** What stands in the brackets of {@code $DISK[SIZE, IMAGE="debian"]}. */
    private record Query(String item, @Nullable String key, String value) {
        Optional<String> in(Attribute vector) {
            return key == null || valueIn(vector, key).equals(Optional.of(value))
                    ? valueIn(vector, item)
                    : Optional.empty();
        }

        private static Optional<String> valueIn(Attribute vector, String name) {
            return vector.vector().stream()
                    .filter(other -> other.name().equals(name))
                    .map(Attribute::value)
                    .findFirst();
        }
    }

    private void checkCard(Attribute item, String uses, Query query) {
        String key = query.key();
        if (!OF_CARD.contains(query.item()) || (key != null && !OF_CARD.contains(key))) {
            throw item.refused(
                    uses + ", which Drover cannot fill in.", "A card has only " + String.join(", ", OF_CARD) + ".");
        }
        boolean byNetwork = "NETWORK".equals(key) || "NETWORK_ID".equals(key);
        boolean found = overrides.attributes().contains("NIC")
                || nics.stream()
                        .anyMatch(nic -> !byNetwork || nic.text("network").equals(query.value()));
        if (!found || query.value().contains("\"")) {
            throw item.refused(
                    uses + ", but the VM has no such NIC.", "Add one, or choose the card by NETWORK=\\\"NAME\\\".");
        }
    }

    private String sshKeys(Attribute item, String uses) {
        if (overrides.sshKeys().isEmpty()) {
            warnings.add(
                    item, uses + ", which is empty since Drover keeps no keys for its users. Give --ssh-key FILE.");
        }
        return String.join("\n", overrides.sshKeys());
    }
}
