package dev.drover.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Environment;
import dev.drover.cli.syntax.CommandLine;
import dev.drover.cli.terminal.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs the common commands against a canned answer, so that the JVM can archive the classes that they load. The
 * launcher does this once for each build.
 */
public final class Rehearsal {
    private static final String JOB_FIELDS = """
            "id": "1", "state": "succeeded", "exitCode": 0, "usage": {"cpuSeconds": 0.5, "maxMemoryBytes": 1048576},
            "spec": {"command": ["true"], "cpus": 0.5, "memoryBytes": 1048576, "env": {"A": "b"}, "held": false},
            "submittedAt": "2030-01-01T00:00:00.000Z", "startedAt": "2030-01-01T00:00:01.000Z"
            """;
    private static final String ANSWER = "{" + JOB_FIELDS + ", \"items\": [{" + JOB_FIELDS + "}]}";
    private static final List<String> COMMANDS = List.of(
            "job submit --cpus 0.5 --memory 1G --walltime 1h --array 1-9%2 --env A=b --wait -- true",
            "job show 1",
            "job show 1 -o json",
            "job list --state queued",
            "job wait 1 --timeout 1s",
            "job logs 1",
            "qstat",
            "qstat -f 1",
            "qdel 1",
            "squeue -t all",
            "sacct -j 1",
            "scancel 1",
            "scontrol show job 1",
            "sinfo",
            "sbatch -n 2 --mem 1G -t 1 --wrap true",
            "qsub -N a -l nodes=1:ppn=2,mem=1gb,walltime=1:00 /dev/null",
            "job events 1",
            "job cancel 1",
            "vm create --image a",
            "vm list",
            "vm show 1",
            "vm snapshot create 1 a",
            "host list",
            "host show a",
            "slot list",
            "slot show a/1",
            "policy set START=$(MINUTE)>0",
            "policy list",
            "scheduler status",
            "--help");

    private Rehearsal() {}

    public static void main(String[] unused) throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Thread answering = new Thread(() -> answerAll(server));
            answering.setDaemon(true);
            answering.start();
            // None of the caller's: in a job they lead to its real cluster, where these commands would cancel job 1.
            Map<String, String> variables = new HashMap<>();
            variables.putAll(Map.of("DROVER_URL", "http://127.0.0.1:" + server.getLocalPort(), "DROVER_TOKEN", "none"));
            CommandLine line =
                    new CommandLine(Main.commands(), Terminal.silent(), new Environment(variables, Path.of("/")));
            COMMANDS.forEach(command -> line.run(List.of(command.split(" ", -1))));
        }
    }

    private static void answerAll(ServerSocket server) {
        try {
            while (true) {
                Socket socket = server.accept();
                Thread answering = new Thread(() -> answer(socket));
                answering.setDaemon(true);
                answering.start();
            }
        } catch (IOException e) {
            // The rehearsal is over.
        }
    }

    private static void answer(Socket socket) {
        try (socket) {
            // The connection is kept open, as a server's is. Each request ends its head with an empty line.
            byte[] answer =
                    ("HTTP/1.1 200 OK\r\nContent-Length: " + ANSWER.length() + "\r\n\r\n" + ANSWER).getBytes(UTF_8);
            BufferedReader lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            for (String line; (line = lines.readLine()) != null; ) {
                if (line.isEmpty()) {
                    socket.getOutputStream().write(answer);
                }
            }
        } catch (IOException e) {
            // At worst, this command's classes go unarchived.
        }
    }
}
