package dev.drover.agent.seed;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.drover.agent.disk.Disk;
import dev.drover.protocol.Texts;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec.CloudInitSpec;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The files of cloud-init's NoCloud seed. */
final class NoCloud {
    private static final Pattern SCRIPT_OR_CONFIG = Pattern.compile("\\s*#(!|cloud-|include|# *template:)");
    private static final int LONGEST_HOSTNAME = 63;

    /**
     * Runs early in each boot, whatever the user's own data holds. An image that was saved from a VM has that VM's machine id, by
     * which journald and DHCP clients would take its clones for one machine.
     */
    private static final String BOOT_HOOK = """
        #cloud-boothook
        #!/bin/sh
        if ! ls "/var/lib/cloud/instances/$INSTANCE_ID"/sem/config_* >/dev/null 2>&1; then
          tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
          [ -f /var/lib/dbus/machine-id ] && ln -sf /etc/machine-id /var/lib/dbus/machine-id
          systemctl --no-block try-restart systemd-journald 2>/dev/null
        fi
        """;

    private NoCloud() {}

    static Map<String, String> files(String vmId, Blueprint vm) {
        CloudInitSpec spec = requireNonNullElse(vm.spec().cloudInit(), new CloudInitSpec(null, null, null, null));
        String hostname = requireNonNullElse(spec.hostname(), hostname(vm.spec().name(), vmId));
        Map<String, String> files = new TreeMap<>();
        files.put(
                "meta-data",
                metaData(Seeds.instanceId(vmId, vm.spec()), hostname, requireNonNullElse(spec.sshKeys(), List.of())));
        files.put("user-data", userData(requireNonNullElse(spec.userData(), "")));
        if (vm.spec().hardware() != null) {
            files.put(
                    "vendor-data",
                    BOOT_HOOK
                            + Disk.plan(vm).stream()
                                    .filter(Disk::swap)
                                    .map(disk ->
                                            "for disk in /dev/disk/by-id/*[-_]%s; do swapon \"$disk\" 2>/dev/null; done\n"
                                                    .formatted(disk.serial()))
                                    .collect(joining())
                            + "true\n");
        }
        if (!vm.nics().isEmpty()) {
            files.put("network-config", networkConfig(vm.nics()));
        }
        return files;
    }

    private static String hostname(@Nullable String name, String vmId) {
        String label = Normalizer.normalize(requireNonNullElse(name, ""), Normalizer.Form.NFKD)
                .replaceAll("\\p{M}", "")
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "-")
                .replaceFirst("^-", "");
        label = label.substring(0, Math.min(label.length(), LONGEST_HOSTNAME)).replaceFirst("-$", "");
        return label.isEmpty() ? "vm-" + vmId : label;
    }

    private static String metaData(String instanceId, String hostname, List<String> keyFiles) {
        List<String> keys = keyFiles.stream()
                .flatMap(String::lines)
                .map(line -> Texts.withoutMark(line).strip())
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .toList();
        return """
                instance-id: %s
                local-hostname: %s
                public-keys: %s
                """.formatted(quoted(instanceId), quoted(hostname), list(keys));
    }

    private static String userData(String text) {
        return SCRIPT_OR_CONFIG.matcher(Texts.withoutMark(text)).lookingAt() ? LineEnds.unix(text) : text;
    }

    private static String networkConfig(List<NicView> nics) {
        StringBuilder yaml = new StringBuilder("version: 2\nethernets:\n");
        for (int i = 0; i < nics.size(); i++) {
            yaml.append(ethernet(i, nics.get(i)).indent(2));
        }
        return yaml.toString();
    }

    /** With several gateways, the metric prefers the earliest card's. */
    private static String ethernet(int index, NicView nic) {
        String yaml = """
                eth%s:
                  match:
                    macaddress: %s
                  set-name: eth%1$s
                  %s
                """.formatted(
                index,
                quoted(nic.mac()),
                nic.ip() == null ? "dhcp4: true" : "addresses: " + list(List.of(nic.ip() + "/" + nic.prefixLength())));
        if (nic.gateway() != null) {
            yaml += """
                      routes:
                        - to: "0.0.0.0/0"
                          via: %s
                          metric: %s
                    """.formatted(quoted(nic.gateway()), 100 + index);
        }
        return nic.dns().isEmpty() ? yaml : yaml + "  nameservers:\n    addresses: " + list(nic.dns()) + "\n";
    }

    private static String list(List<String> items) {
        return items.stream().map(NoCloud::quoted).collect(joining(", ", "[", "]"));
    }

    /** All is quoted, since YAML reads a bare MAC as a number in base 60, and a host named "no" as false. */
    private static String quoted(String text) {
        return text.codePoints()
                .mapToObj(c ->
                        c >= ' ' && c <= '~' && c != '"' && c != '\\' ? Character.toString(c) : "\\U%08x".formatted(c))
                .collect(joining("", "\"", "\""));
    }
}
