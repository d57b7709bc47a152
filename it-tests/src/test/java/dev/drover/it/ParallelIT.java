package dev.drover.it;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs on two hosts, commands and terminals inside their slots, and signals. */
@Tag("full")
class ParallelIT {
    /** Each rank says where it is, and all wait for the file "go" before they add up their numbers. */
    private static final String RANKS = """
            #include <mpi.h>
            #include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            int main(int count, char **words) {
                int rank, sum;
                MPI_Init(&count, &words);
                MPI_Comm_rank(MPI_COMM_WORLD, &rank);
                printf("rank %d on %s is %d\\n", rank, getenv("DROVER_HOST"), getpid());
                fflush(stdout);
                while (access("go", F_OK)) usleep(50000);
                rank++;
                MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
                printf("sum %d\\n", sum);
                return MPI_Finalize();
            }
            """;

    /** Keeps Open MPI on loopback, and from looking up the hosts' made-up names. */
    private static final Map<String, String> ON_LOOPBACK = Map.of(
            "OMPI_MCA_pml", "ob1",
            "OMPI_MCA_btl", "tcp,self",
            "OMPI_MCA_btl_tcp_if_include", "lo",
            "OMPI_MCA_oob_tcp_if_include", "lo",
            "OMPI_MCA_if_base_do_not_resolve", "1",
            "OMPI_ALLOW_RUN_AS_ROOT", "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");

    /** Runs a command on a pty, and takes the steps that follow it in its first argument. */
    private static final String AT_A_TERMINAL = """
            import json, os, pty, signal, struct, sys, fcntl, termios
            pid, fd = pty.fork()
            if pid == 0:
                fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack('4H', 31, 101, 0, 0))
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                os.execv(sys.argv[2], sys.argv[2:])
            signal.alarm(150)
            def more():
                try: got = os.read(fd, 4096)
                except OSError: return b''
                os.write(2, got)
                return got
            seen = b''
            for step in json.loads(sys.argv[1]):
                verb, text = step.split(' ', 1)
                if verb == 'type': os.write(fd, text.encode())
                if verb == 'resize': fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack('4H', *map(int, text.split()), 0, 0))
                while verb == 'see' and text.encode() not in seen:
                    seen += more() or sys.exit('never saw ' + text)
            while more(): pass
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            """;

    private static final String DROVER = System.getProperty("drover.distribution") + "/bin/drover";

    private static Servers servers;
    private static Site client;
    private static Api api;

    @BeforeAll
    static void up() throws IOException, InterruptedException {
        servers = new Servers();
        servers.start(1, 0);
        servers.addHost("--libvirt", "off").start();
        servers.addHost("--libvirt", "off", "--cgroups", "off", "--session-timeout", "8s")
                .start();
        servers.awaitHostsUp();
        client = servers.client;
        api = servers.all.get(0).api();
        if (Site.ROOT) {
            client.drover("user", "add", "root", "--role", "admin", "--allow-root", "--hosts", "h1,h2,h3,h4")
                    .ok();
        }
    }

    @AfterAll
    static void down() {
        servers.close();
    }

    private static String log(String job) {
        return api.text("/v1/jobs/" + job + "/logs");
    }

    private static String running(String shell, Object... fields) {
        String id = api.submit(shell, fields);
        api.awaitJob(id, "running");
        return id;
    }

    private static void cancel(String job) {
        api.post("/v1/jobs/" + job + "/cancel");
        api.awaitJob(job, "cancelled");
    }

    private static Result shell(String line) {
        return client.run(List.of("bash", "-o", "pipefail", "-c", line, DROVER));
    }

    /** The processes that this host charges to the job's slot, by pid. */
    private static Map<Long, String> charged(String job, String host) {
        Map<Long, String> found = new HashMap<>();
        api.list("/v1/slots?host=" + host).stream()
                .filter(slot -> slot.path("workload").asText().endsWith("/" + job))
                .forEach(slot -> api.get("/v1/slots/" + slot.get("id").asText())
                        .path("processes")
                        .forEach(process -> found.put(
                                process.get("pid").asLong(), process.get("name").asText())));
        return found;
    }

    @Test
    void mpiRanksRunInEachHostsSlotAndWithASessionOutliveTheServerAndAnAgent(@TempDir Path work) throws Exception {
        Files.writeString(work.resolve("ranks.c"), RANKS);
        client.run(List.of("mpicc.openmpi", "-o", work + "/ranks", work + "/ranks.c"))
                .ok();
        String job = running(
                "echo $DROVER_NODES: $(sort $DROVER_NODEFILE); mpirun.openmpi ./ranks && until test -e done; do sleep 0.1; done",
                "nodes",
                2,
                "cpus",
                2,
                "workDir",
                work.toString(),
                "env",
                ON_LOOPBACK);
        Pattern rank = Pattern.compile("rank \\d on (h\\d) is (\\d+)");
        eventually()
                .untilAsserted(() -> assertThat(rank.matcher(log(job)).results().count())
                        .as(log(job))
                        .isEqualTo(4));
        assertThat(log(job)).contains("2: h1 h1 h2 h2", "on h1", "on h2");
        rank.matcher(log(job))
                .results()
                .forEach(found -> eventually()
                        .untilAsserted(() -> assertThat(charged(job, found.group(1)))
                                .containsEntry(Long.valueOf(found.group(2)), "ranks")));

        CompletableFuture<Result> session = CompletableFuture.supplyAsync(
                () -> shell(
                        "seq 100000 | $0 job exec " + job
                                + " --host h1 -- sh -c 'touch begun; until test -e go; do sleep 0.1; done; cat' | cmp - <(seq 100000)"));
        eventually().until(() -> Files.exists(work.resolve("begun")));
        Servers.Server server = servers.all.get(0);
        server.kill();
        servers.hosts.get(0).kill();
        Files.createFile(work.resolve("go"));
        servers.restartWhatExited();
        server.awaitReady();

        session.get().ok();
        Files.createFile(work.resolve("done"));
        api.awaitJob(job, "succeeded");
        assertThat(log(job).lines()).filteredOn("sum 10"::equals).hasSize(4);
    }

    @Test
    void aCommandHasItsJobsSurroundingsAndLosingOneHostEndsAll() {
        String job = running(
                "echo $$; exec sleep 600",
                "nodes",
                2,
                "workDir",
                "/usr",
                "env",
                Map.of("WORD", "hay", "DROVER_HOST", "stale"));
        String other = api.get("/v1/jobs/" + job).at("/hosts/1").asText();
        assertThat(client.drover(
                        "job",
                        "exec",
                        job,
                        "--host",
                        other,
                        "--",
                        "sh",
                        "-c",
                        "echo $WORD $PWD $DROVER_HOST \"[$1]\"; cat; echo oh >&2; exit 7",
                        "sh",
                        ""))
                .isEqualTo(new Result(7, "hay /usr " + other + " []\n", "oh\n"));
        assertThat(client.drover("job", "exec", job, "--", "no-such"))
                .isEqualTo(new Result(127, "", "drover: program not found: no-such\n"));
        assertThat(client.drover("job", "exec", job, "--host", "h9", "--", "true")
                        .err())
                .contains("no slot on 'h9'", other);
        long daemon = Long.parseLong(client.drover(
                        "job",
                        "exec",
                        job,
                        "--host",
                        other,
                        "--",
                        "sh",
                        "-c",
                        "setsid tail -f /dev/null >/dev/null 2>&1 & echo $!")
                .ok()
                .strip());
        eventually().until(() -> charged(job, other).containsKey(daemon));

        charged(job, other).forEach((pid, name) -> {
            if (name.equals("sleep")) {
                client.signal("KILL", pid);
            }
        });
        assertThat(api.awaitJob(job, "failed").get("reason").asText()).contains(other);
        assertThat(Site.commandLine(daemon)).isEmpty();
        assertThat(Site.commandLine(Long.parseLong(log(job).strip()))).isEmpty();
        assertThat(client.drover("job", "exec", job, "--", "true").err()).contains("is not running");
    }

    @Test
    void sessionsAreForTheOwnerAndAreBounded() {
        String job = running("sleep 600", "requirements", "Machine == \"h1\"");
        String path = "/v1/jobs/" + job;
        api.post("/v1/users", Map.of("name", "stranger", "role", "user"));
        Api stranger = api.withToken(
                api.post("/v1/tokens", Map.of("user", "stranger")).get("token").asText());
        IntFunction<String> spec = n -> Api.write(Map.of("name", "s" + n, "command", List.of("yes")));
        for (int n = 0; n < 64; n++) {
            assertThat(api.send("POST", path + "/sessions", spec.apply(n)).statusCode())
                    .isEqualTo(204);
        }
        assertThat(api.send("POST", path + "/sessions", spec.apply(0)).statusCode())
                .as("a repeat")
                .isEqualTo(204);
        assertThat(api.send("POST", path + "/sessions", spec.apply(64)).body()).contains("64 sessions");
        assertThat(api.send("POST", path + "/sessions", "{\"name\":\"../a\",\"command\":[\"true\"]}")
                        .statusCode())
                .isEqualTo(400);
        assertThat(List.of(
                        stranger.send("POST", path + "/sessions", spec.apply(64)),
                        stranger.send("POST", path + "/signal", "{\"signal\":\"KILL\"}"),
                        stranger.send("POST", path + "/sessions/s0/input", "{}"),
                        stranger.send("GET", path + "/sessions/s0/wait", ""),
                        stranger.send("DELETE", path + "/sessions/s0", "")))
                .allMatch(answer -> answer.statusCode() == 403);

        assertThat(api.send("DELETE", path + "/sessions/s0", "").statusCode()).isEqualTo(204);
        eventually()
                .until(() ->
                        api.send("POST", path + "/sessions", spec.apply(64)).statusCode() == 204);
        cancel(job);
    }

    @Test
    void aSignalReachesEveryHostAndSparesWhatHoldsTheSlot(@TempDir Path work) throws IOException {
        Files.writeString(
                work.resolve("listen"),
                "trap 'touch got-$DROVER_HOST' USR1; touch ready-$DROVER_HOST; while :; do sleep 0.1; done");
        String job = running(
                "$DROVER_RSH $(tail -1 $DROVER_NODEFILE) sh -u listen '>/dev/null 2>&1 &' && exec sh listen",
                "nodes",
                2,
                "workDir",
                work.toString());
        eventually().until(() -> Files.exists(work.resolve("ready-h1")) && Files.exists(work.resolve("ready-h2")));
        assertThat(client.drover("job", "signal", job, "LOUD").err()).contains("'LOUD' is not a signal");
        client.drover("job", "signal", job, "sigusr1").ok();
        eventually().until(() -> Files.exists(work.resolve("got-h1")) && Files.exists(work.resolve("got-h2")));
        api.post("/v1/jobs/" + job + "/signal", Map.of("signal", "9"));
        assertThat(api.awaitJob(job, "failed").get("signal").asInt()).isEqualTo(9);

        String array = api.submit("true", "held", true, "array", Map.of("indices", "1-2"));
        assertThat(api.send("POST", "/v1/jobs/" + array + "/signal", "{\"signal\":\"HUP\"}")
                        .body())
                .contains("is an array", array + ".INDEX");
    }

    private static String atATerminal(List<String> steps, String... flags) {
        return client.run(Stream.concat(
                                Stream.of(
                                        "python3",
                                        "-c",
                                        AT_A_TERMINAL,
                                        Api.write(steps),
                                        DROVER,
                                        "job",
                                        "submit",
                                        "--interactive"),
                                Stream.of(flags))
                        .toList())
                .ok()
                .strip();
    }

    @Test
    void anInteractiveJobHasATerminalAndEndsWithItsShellOrItsClient() {
        String abandoned = api.submit("sleep 600", "interactive", true, "requirements", "Machine == \"h2\"");

        assertThat(atATerminal(
                        List.of(
                                "see is running on",
                                "type stty size\r",
                                "see 31 101",
                                "resize 40 120",
                                "type until stty size | grep '^4'; do sleep 0.1; done\r",
                                "see 40 120",
                                "type sh -c 'echo asleep $((1+1)); exec sleep 600'\r",
                                "see asleep 2",
                                "type \003",
                                "see ^C",
                                "type echo status $?\r",
                                "see status 130",
                                "type exit 3\r"),
                        "--name",
                        "shell"))
                .isEqualTo("3");
        assertThat(api.awaitJob("shell", "failed").get("exitCode").asInt()).isEqualTo(3);

        assertThat(atATerminal(List.of("see is waiting", "type \003"), "--name", "impatient", "--hold"))
                .isEqualTo("130");
        api.awaitJob("impatient", "cancelled");

        assertThat(api.awaitJob(abandoned, "failed").get("exitCode").asInt()).isEqualTo(129);
        assertThat(log(abandoned)).contains("no client was heard for 8 s");
    }
}
