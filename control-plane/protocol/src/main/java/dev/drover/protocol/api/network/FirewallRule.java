package dev.drover.protocol.api.network;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a firewall lets in, written like {@code tcp:22,443}, {@code udp:60000-61000@10.0.0.0/8} or {@code icmp}.
 *
 * @param ports single ones and ranges; empty for all
 * @param source a subnet; absent for any
 */
public record FirewallRule(
        String protocol, List<String> ports, @Nullable String source) {
    private static final Pattern FORM = Pattern.compile(
            "(?<protocol>tcp|udp|icmp)(?::(?<ports>[\\d,-]{1,256}))?(?:@(?<ip>[\\d.]{1,15})(?:/(?<prefix>\\d{1,2}))?)?");
    private static final Pattern PORTS = Pattern.compile("([1-9]\\d{0,4})(?:-([1-9]\\d{0,4}))?");

    public static FirewallRule parse(String text) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        require(parts.matches(), text);
        String protocol = parts.group("protocol");
        List<String> ports = parts.group("ports") == null
                ? List.of()
                : List.of(parts.group("ports").split(",", -1));
        require(ports.stream().allMatch(FirewallRule::arePorts) && (ports.isEmpty() || !protocol.equals("icmp")), text);
        if (parts.group("ip") == null) {
            return new FirewallRule(protocol, ports, null);
        }
        int prefix = Integer.parseInt(requireNonNullElse(parts.group("prefix"), "32"));
        require(prefix <= 32, text);
        long subnet = Ipv4.parse("The rule's source", parts.group("ip")) & Ipv4.mask(prefix);
        return new FirewallRule(protocol, ports, Ipv4.format(subnet) + "/" + prefix);
    }

    private static boolean arePorts(String text) {
        Matcher ends = PORTS.matcher(text);
        if (!ends.matches()) {
            return false;
        }
        int first = Integer.parseInt(ends.group(1));
        return ends.group(2) == null
                ? first <= 65535
                : first < Integer.parseInt(ends.group(2)) && Integer.parseInt(ends.group(2)) <= 65535;
    }

    private static void require(boolean holds, String text) {
        Checks.require(
                holds,
                "'" + Checks.shortened(text) + "' is not a firewall's rule.",
                "Write one like tcp:22,443, udp:60000-61000@10.0.0.0/8 or icmp.");
    }

    @Override
    public String toString() {
        return protocol + (ports.isEmpty() ? "" : ":" + String.join(",", ports)) + (source == null ? "" : "@" + source);
    }
}
