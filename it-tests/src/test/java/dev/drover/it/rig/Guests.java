package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** A boot sector that prints a marker on the serial port, and powers off when the ACPI button is pressed. */
public final class Guests {
    public static final String MARKER = "GUEST-READY";

    private static final String CODE = "31c08ed8fcbaf803be407cac84c07403eeebf8" // print the text at 0x7c40
            + "fbba0206b80001ef" // enable the power button's event
            + "f4ba0006edf6c40174f6" // sleep until it is pressed
            + "ba0406b80020eff4"; // power off

    private Guests() {}

    public static void addImage(Site site, String name) throws IOException {
        ByteBuffer disk = ByteBuffer.allocate(1 << 20)
                .put(HexFormat.of().parseHex(CODE))
                .put(0x40, (MARKER + "\n").getBytes(UTF_8))
                .putShort(510, (short) 0x55aa);
        Path raw = Files.write(site.scratch.resolve(name + ".raw"), disk.array());
        Path qcow2 = site.scratch.resolve(name + ".qcow2");
        site.run(List.of("qemu-img", "convert", "-O", "qcow2", raw.toString(), qcow2.toString()))
                .ok();
        site.drover("image", "add", name, qcow2.toString()).ok();
    }

    public static List<String> create(Site site, String image, int count, String cpus) {
        return site.drover(
                        "vm",
                        "create",
                        "--image",
                        image,
                        "--count",
                        Integer.toString(count),
                        "--cpus",
                        cpus,
                        "--memory",
                        "16M")
                .ok()
                .lines()
                .toList();
    }

    public static void awaitBoots(Site site, String vm, int boots) {
        awaitBoots(site.api(), vm, boots);
    }

    public static void awaitBoots(Api api, String vm, int boots) {
        api.awaitVm(vm, "running");
        eventually()
                .untilAsserted(() -> assertThat(api.text("/v1/vms/" + vm + "/console-log"))
                        .isEqualTo((MARKER + "\n").repeat(boots)));
    }

    public static void delete(Site site, List<String> vms) {
        site.drover(Stream.concat(Stream.of("vm", "delete", "--wait"), vms.stream())
                        .toArray(String[]::new))
                .ok();
    }
}
