package dev.drover.cli.ovf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.protocol.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OvfTest {
    @TempDir
    Path dir;

    private static String sample() throws IOException {
        try (InputStream in = OvfTest.class.getResourceAsStream("mail.ovf")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Document read(String xml) {
        return Ovf.read(xml.getBytes(UTF_8)).spec();
    }

    @Test
    void readsProcessorsMemoryFirmwareDisksAndCards() throws IOException {
        Document vm =
                read(sample().replace("\"bios\"", "\"efi\"").replace("debian12_64Guest", "windows2019srv_64Guest"));

        assertThat(vm.text("name")).isEqualTo("mail");
        assertThat(vm.number("vcpus")).isEqualTo(2);
        assertThat(vm.number("memoryBytes")).isEqualTo(64 << 20);
        assertThat(vm.object("hardware").text("firmware")).isEqualTo("uefi");
        assertThat(vm.object("hardware").text("os")).isEqualTo("windows");
        assertThat(vm.object("hardware").text("diskBus")).isEqualTo("sata");
        assertThat(vm.list("disks", Document.class))
                .extracting(disk -> disk.find("image"), disk -> disk.find("sizeBytes"))
                .containsExactly(tuple("mail-disk1.vmdk", null), tuple(null, "2147483648"));
        assertThat(vm.list("nics", Document.class))
                .extracting(nic -> nic.text("network"), nic -> nic.text("model"), nic -> nic.text("mac"))
                .containsExactly(tuple("VM Network", "e1000", "00:50:56:ab:cd:ef"));
    }

    @Test
    void disksAreInTheOrderOfTheirAddresses() throws IOException {
        String xml = sample().replace(
                        "<rasd:InstanceID>4<", "<rasd:AddressOnParent>1</rasd:AddressOnParent><rasd:InstanceID>4<");
        assertThat(read(xml).list("disks", Document.class))
                .extracting(disk -> disk.find("image"))
                .containsExactly(null, "mail-disk1.vmdk");
    }

    @Test
    void aFileAsWindowsSavesItReadsTheSame() throws IOException {
        String clean = JsonText.pretty(read(sample()));
        assertThat(JsonText.pretty(read("\ufeff" + sample().replace("\n", "\r\n"))))
                .isEqualTo(clean);
        assertThat(JsonText.pretty(
                        Ovf.read(sample().replace("UTF-8", "UTF-16").getBytes(java.nio.charset.StandardCharsets.UTF_16))
                                .spec()))
                .isEqualTo(clean);
    }

    @ParameterizedTest
    @ValueSource(strings = {"../disk.vmdk", "/etc/passwd", "file:disk", "http://localhost/disk", "..\\disk", "..", ""})
    void itCanNameNoFileOutsideItself(String name) {
        assertThatThrownBy(() -> read(sample().replace("mail-disk1.vmdk", name)))
                .hasMessageContaining("outside the appliance");
    }

    @Test
    void anEntityIsNeverOpened() throws IOException {
        Path secret = Files.writeString(dir.resolve("secret"), "hidden");
        String xml = sample().replace(
                        "<Envelope", "<!DOCTYPE Envelope [<!ENTITY x SYSTEM \"" + secret.toUri() + "\">]><Envelope")
                .replace(">mail<", ">&x;<");
        assertThatThrownBy(() -> read(xml)).hasMessageContaining("DOCTYPE");
    }

    @Test
    void aLinkIsNotOneOfItsFiles() throws IOException {
        Path ovf = Files.writeString(dir.resolve("mail.ovf"), sample());
        Files.createSymbolicLink(dir.resolve("mail-disk1.vmdk"), ovf);
        try (Appliance appliance = new Appliance("mail.ovf", ovf)) {
            assertThatThrownBy(appliance::describe).hasMessageContaining("lacks the file mail-disk1.vmdk");
        }
    }

    @Test
    void damagedDescriptorsAreOnlyEverAcceptedOrRefusedInWords() throws IOException {
        List<String> words = Pattern.compile("\"[^\"]*\"|(?<=>)[^<\\n]+|<[^\\n]*\\n")
                .matcher(sample())
                .results()
                .map(MatchResult::group)
                .toList();
        List<String> values = Pattern.compile("(?<=[\">])[^\"<>\\n]+(?=[\"<])")
                .matcher(sample())
                .results()
                .map(MatchResult::group)
                .toList();
        List<String> odd = List.of(
                "",
                "0",
                "-1",
                "99999999999999999999",
                "999999999999999999",
                "byte * 2^49",
                "1e3",
                "\u0663",
                "(",
                "17",
                "10",
                "x".repeat(5000));
        Random random = new Random(20);
        int accepted = 0;
        for (int round = 0; round < 3000; round++) {
            String xml = sample();
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(xml.length());
                xml = switch (random.nextInt(6)) {
                    case 0 -> xml.substring(0, at) + (char) random.nextInt(300) + xml.substring(at + 1);
                    case 1 -> xml.replace(any(words, random), random.nextBoolean() ? "" : any(words, random));
                    default ->
                        xml.replaceFirst(
                                "(?<=[\">])" + Pattern.quote(any(values, random)) + "(?=[\"<])",
                                Matcher.quoteReplacement(any(random.nextBoolean() ? odd : values, random)));
                };
            }
            try {
                assertThat(read(xml).number("memoryBytes")).as(xml).isPositive();
                accepted++;
            } catch (RefusedException e) {
                assertThat(e.getMessage()).as(xml).hasSizeLessThan(500);
            }
        }
        assertThat(accepted).isBetween(300, 2700);
    }

    private static String any(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
