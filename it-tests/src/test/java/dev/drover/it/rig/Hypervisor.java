package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One host as its operator would inspect it, past Drover: its private libvirtd, its processes and its files. */
public final class Hypervisor {
    public final String name;
    public final Servers.Host agent;
    public final Gates gates;
    private final Site site;
    private final Path network;

    Hypervisor(Servers.Host agent) throws IOException {
        this.agent = agent;
        name = agent.name;
        site = agent.site;
        gates = new Gates(site);
        network =
                Path.of(agent.machine.run("readlink", "/proc/self/ns/net").ok().strip());
    }

    public Result virsh(String... arguments) {
        String socket = Site.read(site.data.resolve("agent/libvirt/wanted")).strip() + "/run/libvirt/libvirt-sock";
        return site.run(Stream.concat(
                        Stream.of("virsh", "-q", "-c", "qemu+unix:///system?socket=" + socket), Stream.of(arguments))
                .toList());
    }

    /** Running or only defined. */
    public List<String> domains() {
        return virsh("list", "--all", "--name")
                .ok()
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
    }

    public Optional<String> domain(String vm) {
        return domains().stream()
                .filter(domain -> domain.matches(domainPattern(vm)))
                .findAny();
    }

    /** In libvirt's words, such as running or paused; or absent. */
    public String state(String vm) {
        return domain(vm).map(domain -> virsh("domstate", domain).ok().strip()).orElse("absent");
    }

    public List<Long> qemus(String vm) {
        Pattern guest = Pattern.compile("guest=" + domainPattern(vm) + ",");
        return qemus().stream()
                .filter(pid -> guest.matcher(Site.commandLine(pid)).find())
                .toList();
    }

    /** By their network namespace, as the command line of one on a shared datastore names nothing of its host's. */
    private List<Long> qemus() {
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> Site.commandLine(pid).matches("(?s)[^\0]*qemu-system.*guest=.*") && isHere(pid))
                .toList();
    }

    private boolean isHere(long pid) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/" + pid + "/ns/net")).equals(network);
        } catch (IOException gone) {
            return false;
        }
    }

    private static String domainPattern(String vm) {
        return "drover-\\w+-" + vm;
    }

    public long libvirtd() {
        return Long.parseLong(
                Site.read(site.data.resolve("agent/libvirt/run/libvirtd.pid")).strip());
    }

    /** Its keeper starts another. */
    public void killLibvirtd() {
        kill(List.of(libvirtd()));
    }

    /** The agent, libvirtd, its keeper and the guests die together, as in a power cut. */
    public void crash() {
        ProcessHandle keeper =
                ProcessHandle.of(libvirtd()).flatMap(ProcessHandle::parent).orElseThrow();
        assertThat(Site.commandLine(keeper.pid())).contains("keeper.sh");
        List<Long> all = new ArrayList<>(List.of(keeper.pid()));
        keeper.descendants().forEach(process -> all.add(process.pid()));
        all.addAll(qemus());
        agent.signal("STOP");
        kill(all);
        agent.kill();
    }

    public void kill(List<Long> pids) {
        pids.forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
        Site.eventually()
                .until(() -> pids.stream().allMatch(pid -> Site.commandLine(pid).isEmpty()));
    }

    public Lan.Outage freeze(long pid) {
        site.signal("STOP", pid);
        return () -> site.run(List.of("sh", "-c", "kill -CONT " + pid));
    }

    /** What it sends crawls, so that a Linux guest takes minutes to leave, while orders and heartbeats still pass. */
    public Lan.Outage throttleTowards(Hypervisor other) {
        return throttleTowards(other.agent.machine);
    }

    public Lan.Outage throttleTowards(Lan.Machine other) {
        agent.machine.run("sh", "-ec", """
                PATH=$PATH:/usr/sbin:/sbin
                tc qdisc add dev up0 root handle 1: htb
                tc class add dev up0 parent 1: classid 1:1 htb rate 2mbit
                tc filter add dev up0 parent 1: protocol ip u32 match ip dst %s flowid 1:1
                """.formatted(other.address)).ok();
        return () -> agent.machine
                .run("sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; tc qdisc del dev up0 root")
                .ok();
    }

    /** Returns once libvirt says that some of the guest's memory has left, and that some has not. */
    public void awaitMidCopy(String vm) {
        Site.eventually()
                .untilAsserted(() -> assertThat(
                                virsh("domjobinfo", domain(vm).orElseThrow()).ok())
                        .containsPattern("Memory processed: +[1-9]")
                        .containsPattern("Memory remaining: +[1-9]"));
    }

    /** Those of VMs and volumes, in its own datastore. */
    public List<String> disks() {
        return site.run(List.of("find", site.data.resolve("agent").toString(), "-name", "*.qcow2"))
                .out()
                .lines()
                .toList();
    }

    void assertKeepsNoVmFiles() {
        assertThat(disks()).isEmpty();
        assertThat(site.data.resolve("agent/vms")).isEmptyDirectory();
    }

    void assertEmpty() {
        assertThat(domains()).as("domains on %s", name).isEmpty();
        assertThat(qemus()).as("QEMUs on %s", name).isEmpty();

        assertThat(agent.machine
                        .run("ip", "-brief", "link", "show", "master", "br0")
                        .ok()
                        .lines())
                .as("ports of the bridge on %s", name)
                .singleElement()
                .asString()
                .startsWith("up0");
    }
}
