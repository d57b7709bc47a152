package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A VM of the image that {@code it-tests/guest/build} makes, seen through its serial port and from the LAN. */
public final class LinuxGuest {
    private static final Pattern READY = Pattern.compile("GUEST-READY ([0-9a-f-]{36})");

    public final String id;
    private final Farm farm;
    private final Set<String> boots = new HashSet<>();
    private String boot;
    private int commands;

    /** Returns once it has booted. */
    public LinuxGuest(Farm farm, String id) {
        this.farm = farm;
        this.id = id;
        awaitNextBoot();
    }

    public static Path image() throws IOException {
        Process build =
                new ProcessBuilder("guest/build").redirectErrorStream(true).start();
        List<String> said = build.inputReader(UTF_8).lines().toList();
        assertThat(build.onExit().join().exitValue())
                .as("guest/build: %s", said)
                .isZero();
        return Path.of(said.get(said.size() - 1));
    }

    /** The ISO that boots under UEFI, and holds the guest agent. */
    public static Path cd() throws IOException {
        return Path.of(image().toString().replaceFirst("qcow2$", "iso"));
    }

    public void awaitNextBoot() {
        farm.api.awaitVm(id, "running");
        Site.eventually().untilAsserted(() -> {
            String log = log();
            List<String> fresh = READY.matcher(log)
                    .results()
                    .map(ready -> ready.group(1))
                    .filter(each -> !boots.contains(each))
                    .toList();
            assertThat(fresh).as("new boots in:%n%s", log).hasSize(1);
            boot = fresh.get(0);
        });
        boots.add(boot);
    }

    /** Types a shell command, which must succeed, and gives what it printed. */
    public String run(String command) {
        return answerTo(type(command));
    }

    /** Gives the command's number, for {@link #answerTo}. */
    public int type(String command) {
        // The quotes tell what the command prints from the echo of its typing.
        String line = "echo; echo BEGIN''-%d; (%s) 2>&1; echo END''-%1$d $?.\n".formatted(++commands, command);
        farm.api.post(
                "/v1/vms/" + id + "/console-input",
                Map.of("base64", Base64.getEncoder().encodeToString(line.getBytes(UTF_8))));
        return commands;
    }

    public String answerTo(int command) {
        Pattern whole = Pattern.compile("(?s)BEGIN-%d\n(.*)END-%1$d (\\d+)\\.".formatted(command));
        Site.eventually().untilAsserted(() -> assertThat(log()).containsPattern(whole));
        MatchResult answer = whole.matcher(log()).results().findFirst().orElseThrow();
        assertThat(answer.group(2))
                .as("the exit status, after:%n%s", answer.group(1))
                .isEqualTo("0");
        return answer.group(1).strip();
    }

    public String log() {
        return farm.api.text("/v1/vms/" + id + "/console-log").replace("\r", "");
    }

    public String address() {
        return farm.vm(id).at("/nics/0/ip").asText();
    }

    public void awaitPing() {
        Site.eventually()
                .untilAsserted(() -> farm.servers
                        .lan
                        .desk
                        .run("ping", "-c1", "-W1", address())
                        .ok());
    }

    public void assertNotRebooted() {
        assertThat(run("cat /proc/sys/kernel/random/boot_id")).isEqualTo(boot);
    }

    /** Has it write rising numbers to its disk, until {@link #assertNoWriteWasLost}. */
    public void keepWriting() {
        run(
                "rm -f /disk/count /enough; (n=0; until [ -e /enough ]; do echo $((n += 1)) >> /disk/count; sleep 0.1; done; echo $n > /last) & until [ -s /disk/count ]; do sleep 0.1; done");
    }

    /** Reads from the disk, not from the guest's cache. */
    public void assertNoWriteWasLost() {
        run("touch /enough; until [ -s /last ]; do sleep 0.1; done; umount /disk && echo 3 > /proc/sys/vm/drop_caches"
                + " && mount -t vfat -o sync /dev/vda /disk && seq $(cat /last) | cmp - /disk/count && rm /last");
    }

    /** Has it write numbered blocks to these devices in turn, each on the disk before the next is begun. */
    public void keepWritingBlocks(String devices) {
        run("rm -f /enough /last; (n=0; until [ -e /enough ]; do for d in " + devices
                + "; do printf '%0511d\\n' $n | dd of=/dev/$d bs=512 seek=$n conv=fsync 2>/dev/null || break 2; done; n=$((n + 1)); sleep 0.05; done; echo $n > /last) & until [ $(head -c 512 /dev/"
                + devices.split(" ", -1)[0] + " | tr -dc 0 | wc -c) = 511 ]; do sleep 0.1; done");
    }

    /** Gives how many it wrote to each. */
    public int stopWritingBlocks() {
        return Integer.parseInt(run("touch /enough; until [ -s /last ]; do sleep 0.1; done; cat /last"));
    }

    /** Reads from the disk, and fails if a block is not the one for its place. */
    public int blocksOn(String device) {
        return Integer.parseInt(
                run(
                        "echo 3 > /proc/sys/vm/drop_caches; head -c 4000000 /dev/" + device
                                + " | tr -s '\\000' x | awk '/^x$/ {exit} $0 != sprintf(\"%0511d\", n++) {print \"wrong\", n; exit 1} END {print n}'"));
    }

    /** Configures a card as the server says, and gives the address. Further words are options of udhcpc. */
    public String askDhcp(String card) {
        return run(
                "set -- " + card
                        + "; until ip link set $1 up 2>/dev/null; do sleep 0.1; done; printf '#!/bin/sh\\n[ $1 = bound ] || exit 0; ip address add $ip/$mask dev $interface; echo $ip; [ -z \"$router\" ] || ip route add default via $router' >/bound; chmod +x /bound; udhcpc -nq -t 20 -T 1 -s /bound -i \"$@\" 2>/dev/null");
    }
}
