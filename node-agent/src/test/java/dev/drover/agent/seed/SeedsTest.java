package dev.drover.agent.seed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpec.CloudInitSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

class SeedsTest {
    private static final String AWKWARD = "it's \"so\": {a, [b]} # `id` $(id) ${x} \\n \\ é 😀 \u0085\u2028\t%s";
    private static final NicView LAN = new NicView(
            "lan", "br0", "virtio", "02:00:10:01:02:03", "10.1.2.3", 20, "10.1.0.1", List.of("10.1.0.2", "10.1.0.3"));
    private static final NicView BACK =
            new NicView("back-end", "br1", "e1000", "12:34:56:12:34:56", "192.168.7.9", 24, null, List.of());

    @TempDir
    Path directory;

    @Test
    void theSpecDecidesWhichCdsThereAre() throws Exception {
        assertThat(Seeds.write("7", vm(null, null, null), directory.resolve("absent"), Path::of))
                .isEmpty();
        assertThat(labels(vm(null, null, null, LAN))).containsExactly("cidata");
        assertThat(labels(vm(null, userData("x"), null))).containsExactly("cidata");
        assertThat(labels(vm(null, null, Map.of(), LAN))).containsExactly("CONTEXT");
        assertThat(labels(vm(null, userData("x"), Map.of(), LAN))).containsExactly("cidata", "CONTEXT");
    }

    @Test
    void aCdIsPrivateAndIsReplacedOnlyWhenItsContentChanges() throws Exception {
        Files.writeString(
                Files.createDirectory(directory.resolve("seed.iso.new")).resolve("image"), "of a crash");
        Path cd = Seeds.write("7", vm(null, userData(AWKWARD), null), directory, Path::of)
                .get(0);
        assertThat(run("isoinfo", "-R", "-x", "/user-data", "-i", cd.toString()))
                .isEqualTo(AWKWARD);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(cd)))
                .isEqualTo("rw-------");
        assertThat(directory.toFile().list()).containsExactly("seed.iso");
        Map<String, Object> first = Files.readAttributes(cd, "unix:ino,ctime");

        Seeds.write("7", vm(null, userData(AWKWARD), null), directory, Path::of);
        assertThat(Files.readAttributes(cd, "unix:ino,ctime")).isEqualTo(first);

        Seeds.write("7", vm(null, userData("other"), null), directory, Path::of);
        assertThat(run("isoinfo", "-R", "-x", "/user-data", "-i", cd.toString()))
                .isEqualTo("other");
        assertThat(Files.getAttribute(cd, "unix:ino")).isNotEqualTo(first.get("ino"));
    }

    @Test
    void aMissingToolIsNamed() {
        assertThatThrownBy(() -> Cd.tool(directory.toString())).hasMessageContaining("install the package genisoimage");
    }

    @Test
    void metaDataKeepsTextAsText() {
        List<String> keys = List.of("\uFEFFssh-ed25519 AAAA " + AWKWARD + "\r\n\r\n# old\r\nssh-rsa BBBB\r\n");
        assertThat(yaml(vm("x", new CloudInitSpec("no", keys, null, null), null), "meta-data"))
                .isEqualTo(Map.of(
                        "instance-id", "drover-7",
                        "local-hostname", "no",
                        "public-keys", List.of("ssh-ed25519 AAAA " + AWKWARD, "ssh-rsa BBBB")));
    }

    @Test
    void theHostNameComesFromTheNameOrTheId() {
        Map.of("Café web_1!", "cafe-web-1", "机器", "vm-7", "a".repeat(62) + " b", "a".repeat(62))
                .forEach((name, hostname) ->
                        assertThat(yaml(vm(name, null, null), "meta-data")).containsEntry("local-hostname", hostname));
        assertThat(yaml(vm(null, null, null), "meta-data")).containsEntry("local-hostname", "vm-7");
    }

    @Test
    void userDataChangesOnlyWhereWindowsWouldBreakIt() {
        Map.of(
                        "\uFEFF#!/bin/sh\r\necho a\r\n", "#!/bin/sh\necho a\n",
                        "\uFEFF#cloud-config\r\nruncmd: []", "#cloud-config\nruncmd: []",
                        "#!/bin/sh\ncat <<E\nGET /\r\nE", "#!/bin/sh\ncat <<E\nGET /\r\nE",
                        "Content-Type: multipart/mixed\r\n\r\n", "Content-Type: multipart/mixed\r\n\r\n")
                .forEach((given, seen) -> assertThat(NoCloud.files("7", vm(null, userData(given), null)))
                        .containsEntry("user-data", seen));
    }

    @Test
    void cardsAreMatchedByMac() {
        assertThat(yaml(vm(null, null, null, LAN, BACK), "network-config")).isEqualTo(new Yaml().load("""
                {version: 2, ethernets: {
                  eth0: {match: {macaddress: '02:00:10:01:02:03'}, set-name: eth0, addresses: [10.1.2.3/20],
                    routes: [{to: 0.0.0.0/0, via: 10.1.0.1, metric: 100}],
                    nameservers: {addresses: [10.1.0.2, 10.1.0.3]}},
                  eth1: {match: {macaddress: '12:34:56:12:34:56'}, set-name: eth1, addresses: [192.168.7.9/24]}}}
                """));
    }

    @Test
    void networkYesGivesEachCardsLease() throws Exception {
        assertThat(sourced(null, Map.of("network", "yes", "ETH0_IP", "1.1.1.1", "ETH1_DNS", "10.9.9.9")))
                .containsAllEntriesOf(Map.of(
                        "ETH0_MAC", "02:00:10:01:02:03",
                        "ETH0_IP", "10.1.2.3",
                        "ETH0_MASK", "255.255.240.0",
                        "ETH0_NETWORK", "10.1.0.0",
                        "ETH0_GATEWAY", "10.1.0.1",
                        "ETH0_DNS", "10.1.0.2 10.1.0.3",
                        "ETH1_IP", "192.168.7.9",
                        "ETH1_DNS", "10.9.9.9"))
                .doesNotContainKey("ETH1_GATEWAY");
        assertThat(sourced(null, Map.of("NETWORK", "NO"))).doesNotContainKey("ETH0_MAC");
    }

    @Test
    void variablesAreFilledIn() throws Exception {
        assertThat(sourced(
                        null,
                        Map.of(
                                "A", "$NAME.example $vmid$VCPU $CPU $MEMORY $ROLE",
                                "B", "$NIC[IP] $NIC[ ip , NETWORK = \"back-end\" ] $NIC[MAC,NIC_ID=1]",
                                "C", "$NETWORK[DNS, NETWORK=\"lan\"]/$NETWORK[DNS, NETWORK_ID=3]/$NIC[VLAN_ID]",
                                "D", "$NOT_GIVEN",
                                "E", "$6$salt$hash for $HOME \\$NAME $")))
                .containsAllEntriesOf(Map.of(
                        "A", "one-7.example 71 1 512 $VMID",
                        "B", "10.1.2.3 192.168.7.9 12:34:56:12:34:56",
                        "C", "10.1.0.2 10.1.0.3//",
                        "D", "",
                        "E", "$6$salt$hash for $HOME \\$NAME $"));
    }

    @Test
    void theShellGetsTextAsText() throws Exception {
        assertThat(sourced(AWKWARD, Map.of("SET_HOSTNAME", "$NAME", "NOTE", AWKWARD + "\n'\nX=1\r\n")))
                .containsEntry("SET_HOSTNAME", AWKWARD)
                .containsEntry("NOTE", AWKWARD + "\n'\nX=1\r\n")
                .doesNotContainKey("X");
    }

    @Test
    void scriptsAndKeysSavedOnWindowsWork() throws Exception {
        String saved = "\uFEFF#!/bin/sh\r\necho " + "é".repeat(80) + "\r\n";
        String clean = "#!/bin/sh\necho " + "é".repeat(80) + "\n";
        assertThat(sourced(
                        null,
                        Map.of(
                                "START_SCRIPT",
                                saved,
                                "START_SCRIPT_BASE64",
                                Base64.getMimeEncoder().encodeToString(saved.getBytes(UTF_8)),
                                "SSH_PUBLIC_KEY",
                                "\uFEFFssh-rsa AAAA\r\nssh-rsa BBBB\r")))
                .containsEntry("START_SCRIPT", clean)
                .containsEntry("START_SCRIPT_BASE64", Base64.getEncoder().encodeToString(clean.getBytes(UTF_8)))
                .containsEntry("SSH_PUBLIC_KEY", "ssh-rsa AAAA\nssh-rsa BBBB");
    }

    @Test
    void aContextCannotGrowWithoutBound() {
        assertThatThrownBy(() -> sourced(null, Map.of("A", "$LONG".repeat(30_000))))
                .hasMessageContaining("over 1048576 characters");
    }

    private List<String> labels(Blueprint vm) throws IOException, InterruptedException {
        List<String> labels = new ArrayList<>();
        for (Path cd : Seeds.write("7", vm, directory, Path::of)) {
            labels.add(run("isoinfo", "-d", "-i", cd.toString()).replaceFirst("(?s).*Volume id: (\\w+).*", "$1"));
        }
        return labels;
    }

    private static Map<String, Object> yaml(Blueprint vm, String file) {
        return new Yaml().load(NoCloud.files("7", vm).get(file));
    }

    private Map<String, String> sourced(@Nullable String name, Map<String, String> context)
            throws IOException, InterruptedException {
        String text = Context.files("7", vm(name, null, context, LAN, BACK)).get("context.sh");
        Path file = Files.writeString(directory.resolve("context.sh"), text);
        return Pattern.compile("\0")
                .splitAsStream(run("env", "-i", "/bin/sh", "-aec", ". \"$0\"; /usr/bin/env -0", file.toString()))
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    private static String run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).isZero();
        return output;
    }

    private static CloudInitSpec userData(String text) {
        return new CloudInitSpec(null, null, text, null);
    }

    private static Blueprint vm(
            @Nullable String name,
            @Nullable CloudInitSpec cloudInit,
            @Nullable Map<String, String> context,
            NicView... nics) {
        Map<String, String> attributes = Map.of("role", "$VMID", "LONG", "x".repeat(100_000));
        VmSpec spec = new VmSpec(
                name,
                null,
                null,
                null,
                List.of(),
                null,
                null,
                cloudInit,
                context,
                null,
                null,
                null,
                null,
                null,
                false,
                attributes,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null);
        return new Blueprint(spec, List.of(), List.of(nics));
    }
}
