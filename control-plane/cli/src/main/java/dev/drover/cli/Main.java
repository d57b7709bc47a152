package dev.drover.cli;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.Environment;
import dev.drover.cli.command.host.ExprEval;
import dev.drover.cli.command.host.HostCommands;
import dev.drover.cli.command.host.JoinCommands;
import dev.drover.cli.command.host.PolicyCommands;
import dev.drover.cli.command.host.SlotCommands;
import dev.drover.cli.command.job.JobCommands;
import dev.drover.cli.command.job.SessionCommands;
import dev.drover.cli.command.lockspace.LockspaceCommands;
import dev.drover.cli.command.network.FirewallCommands;
import dev.drover.cli.command.network.NetworkCommands;
import dev.drover.cli.command.scheduler.AccountCommands;
import dev.drover.cli.command.scheduler.QueueCommands;
import dev.drover.cli.command.scheduler.ReservationCommands;
import dev.drover.cli.command.scheduler.ResourceCommands;
import dev.drover.cli.command.scheduler.ShareCommands;
import dev.drover.cli.command.status.ClusterCommands;
import dev.drover.cli.command.status.Top;
import dev.drover.cli.command.storage.ImageCommands;
import dev.drover.cli.command.storage.VolumeCommands;
import dev.drover.cli.command.user.SignIn;
import dev.drover.cli.command.user.UserCommands;
import dev.drover.cli.command.user.WebConsole;
import dev.drover.cli.command.vm.TemplateCommands;
import dev.drover.cli.command.vm.VmCommands;
import dev.drover.cli.command.vm.VmOperations;
import dev.drover.cli.demo.Demo;
import dev.drover.cli.doctor.Doctor;
import dev.drover.cli.local.LocalCommands;
import dev.drover.cli.slurmtools.SlurmCommands;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.CommandLine;
import dev.drover.cli.syntax.Completion;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Terminal;
import dev.drover.cli.torque.TorqueCommands;
import dev.drover.protocol.agent.AgentProtocol;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The {@code drover} command. */
public final class Main {
    private Main() {}

    public static void main(String[] words) {
        Map<String, String> variables = Environment.ownVariables();
        if (variables.getOrDefault(Endpoint.SOCKET_VARIABLE, "").isEmpty()) {
            variables.put(Endpoint.SOCKET_VARIABLE, AgentProtocol.SOCKET);
        }
        Environment environment = new Environment(variables, Path.of("").toAbsolutePath());
        boolean capable = !"dumb".equals(environment.get("TERM"));
        Terminal terminal = new Terminal(
                new FileOutputStream(FileDescriptor.out),
                new FileOutputStream(FileDescriptor.err),
                capable && Boolean.getBoolean("drover.stdout.terminal") && environment.get("NO_COLOR") == null,
                capable && Boolean.getBoolean("drover.stderr.terminal"));
        if (String.join("", words).contains("\uFFFD") && !commandLineIsUtf8()) {
            terminal.error(
                    "An argument is not UTF-8 text, so it cannot be passed on unchanged. Convert it with iconv.");
            System.exit(Failure.USAGE);
        }
        List<String> line = new ArrayList<>(List.of(words));
        // srun and salloc call this. It is no command for people.
        boolean allocates = words.length > 0 && words[0].equals("--allocate");
        if (allocates) {
            line.set(0, "allocate");
        }
        int status = new CommandLine(
                        allocates
                                ? List.of(SlurmCommands.allocation())
                                : commandsFor(words.length == 0 ? "" : words[0]),
                        terminal,
                        environment)
                .run(line);
        Client.hangUp();
        // Halting skips the look-up of a logger that System.exit makes on newer JDKs. All output is written by now.
        Runtime.getRuntime().halt(status);
    }

    /** Scripts run these again and again, and the whole table takes a tenth of a command's time to load. */
    static List<Command> commandsFor(String noun) {
        return switch (noun) {
            case "job" -> {
                List<Command> commands = new ArrayList<>(JobCommands.table());
                commands.addAll(SessionCommands.table());
                yield commands;
            }
            case "qsub", "qstat", "qdel", "qselect" -> TorqueCommands.table();
            case "sbatch", "squeue", "scancel", "sacct", "scontrol", "sinfo", "sacctmgr", "sshare" ->
                SlurmCommands.table();
            default -> commands();
        };
    }

    static List<Command> commands() {
        List<Command> commands = new ArrayList<>(LocalCommands.table());
        commands.add(Demo.command());
        commands.add(WebConsole.command());
        commands.addAll(SignIn.table());
        commands.addAll(JobCommands.table());
        commands.addAll(SessionCommands.table());
        commands.addAll(VmCommands.table());
        commands.addAll(VmOperations.table());
        commands.addAll(TemplateCommands.table());
        commands.addAll(ImageCommands.table());
        commands.addAll(VolumeCommands.table());
        commands.addAll(NetworkCommands.table());
        commands.addAll(FirewallCommands.table());
        commands.addAll(LockspaceCommands.table());
        commands.addAll(QueueCommands.table());
        commands.addAll(ShareCommands.table());
        commands.addAll(AccountCommands.table());
        commands.addAll(ReservationCommands.table());
        commands.addAll(ResourceCommands.table());
        commands.addAll(HostCommands.table());
        commands.addAll(JoinCommands.table());
        commands.addAll(SlotCommands.table());
        commands.addAll(PolicyCommands.table());
        commands.addAll(UserCommands.table());
        commands.addAll(ClusterCommands.table());
        commands.addAll(TorqueCommands.table());
        commands.addAll(SlurmCommands.table());
        commands.add(Doctor.command());
        commands.add(ExprEval.command());
        commands.add(Top.command());
        commands.add(Completion.command(Main::commands));
        return commands;
    }

    /** The JVM has replaced any bad bytes by now, so only the kernel's copy tells them from a true U+FFFD. */
    private static boolean commandLineIsUtf8() {
        try {
            Files.readString(Path.of("/proc/self/cmdline"));
            return true;
        } catch (IOException e) {
            return !(e instanceof CharacterCodingException);
        }
    }
}
