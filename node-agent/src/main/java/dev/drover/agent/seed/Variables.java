package dev.drover.agent.seed;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.network.Ipv4;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What {@code $NAME}, {@code $NIC[IP]} and the like stand for in a context's values. Their case does not matter. */
final class Variables {
    private static final Pattern REFERENCE = Pattern.compile("""
            (?<!\\\\) \\$ (?:
              (?:NIC|NETWORK) \\[ \\s*+ (?<attribute>\\w++) \\s*+
                (?: , \\s*+ (?<key>\\w++) \\s*+ = \\s*+ (?<quote>"?) (?<value>(?<=")[^"]*+|[\\w.:-]*+) \\k<quote> \\s*+ )? ]
              | (?<name>\\w++) )
            """, Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

    private final Map<String, String> singles = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final List<Map<String, String>> cards;

    Variables(String vmId, Blueprint vm) {
        VmSpec spec = vm.spec();
        singles.putAll(new TreeMap<>(requireNonNullElse(spec.attributes(), Map.<String, String>of())));
        singles.put("VMID", vmId);
        singles.put("NAME", requireNonNullElse(spec.name(), "one-" + vmId));
        singles.put("CPU", spec.needs().cpus().toString());
        singles.put("VCPU", Integer.toString(spec.processors()));
        singles.put("MEMORY", Long.toString(spec.needs().memoryBytes() >> 20));
        cards = IntStream.range(0, vm.nics().size())
                .mapToObj(i -> card(i, vm.nics().get(i)))
                .toList();
    }

    /** A card's attributes and its network's, by OpenNebula's names. */
    static Map<String, String> card(int index, NicView nic) {
        long mask = Ipv4.mask(nic.prefixLength());
        Map<String, String> card = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        card.put("NIC_ID", Integer.toString(index));
        card.put("NETWORK", nic.network());
        card.put("NETWORK_ID", nic.network());
        card.put("BRIDGE", nic.bridge());
        card.put("MODEL", nic.model());
        card.put("MAC", nic.mac());
        if (nic.ip() != null) {
            card.put("IP", nic.ip());
            card.put("NETWORK_MASK", Ipv4.format(mask));
            card.put("NETWORK_ADDRESS", Ipv4.format(Ipv4.parse("ip", nic.ip()) & mask));
        }
        if (nic.gateway() != null) {
            card.put("GATEWAY", nic.gateway());
        }
        if (!nic.dns().isEmpty()) {
            card.put("DNS", String.join(" ", nic.dns()));
        }
        return card;
    }

    /**
     * Gives up once the result is longer than {@code room}. An unknown name within other text stays, since it is a
     * script's own variable or part of a password. One that is the whole value is an input that was not given.
     */
    String expand(String text, int room) {
        StringBuilder expanded = new StringBuilder();
        Matcher reference = REFERENCE.matcher(text);
        while (expanded.length() <= room && reference.find()) {
            String unknown = reference.group().length() == text.length() ? "" : reference.group();
            reference.appendReplacement(expanded, "");
            expanded.append(requireNonNullElse(valueOf(reference), unknown));
        }
        return reference.appendTail(expanded).toString();
    }

    private @Nullable String valueOf(Matcher reference) {
        if (reference.group("name") != null) {
            return singles.get(reference.group("name"));
        }
        String key = reference.group("key");
        return cards.stream()
                .filter(card -> key == null || reference.group("value").equals(card.get(key)))
                .findFirst()
                .map(card -> card.get(reference.group("attribute")))
                .orElse("");
    }
}
