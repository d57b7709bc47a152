package dev.drover.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Environment;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.CommandLine;
import dev.drover.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SyntaxTest {
    @TempDir
    Path dir;

    @Test
    void everyCommandHasHelpAndAnExampleThatParses() {
        for (Command command : Main.commands()) {
            Run help = Run.in(dir, (command.name() + " --help").split(" ", -1));
            assertThat(help.status()).isZero();
            assertThat(help.out()).contains("Usage: drover " + command.name(), "Example:\n  drover " + command.name());

            Command idle = new Command(
                    command.name(), command.operands(), "", "", command.options(), call -> 0, command.foreign());
            Terminal silent =
                    new Terminal(OutputStream.nullOutputStream(), OutputStream.nullOutputStream(), false, false);
            List<String> example = List.of((command.name() + " " + command.example())
                    .replaceFirst(" > .*", "")
                    .strip()
                    .split(" ", -1));
            assertThat(new CommandLine(List.of(idle), silent, new Environment(Map.of(), dir)).run(example))
                    .as(command.name())
                    .isZero();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            jbo list                                | Did you mean 'drover job'?
            submit                                  | Did you mean 'drover job submit'?
            job lsit                                | Did you mean 'drover job list'?
            snapshot list 1                         | Did you mean 'drover vm snapshot'?
            version                                 | Did you mean 'drover --version'?
            job kill 1                              | Did you mean 'drover job cancel'?
            vm rm 1                                 | Did you mean 'drover vm delete'?
            host ls                                 | Did you mean 'drover host list'?
            job cancel 1 -o csv                     | Choose from table, json.
            host note                               | missing
            job                                     | needs one of: submit
            --verison                               | Did you mean 'drover --version'?
            job submit --mem 1G -- true             | Did you mean --memory?
            job submit ls -la                       | Put -- before a program
            job submit                              | nothing to run
            job submit --name -- true               | --name needs a value
            job submit --hold=no -- true            | --hold takes no value
            job submit --cpus 1 --cpus 2 -- true    | given twice
            job submit --cpus -1 -- true            | positive number
            job submit --memory 512 -- true         | ambiguous
            job submit --walltime 90 -- true        | ambiguous
            job submit --array 9-1 -- true          | do not rise
            job submit --array 1-9%0 -- true        | whole number from 1
            job submit --env A -- true              | NAME=VALUE
            job submit --idempotency-key é -- true  | ASCII
            job show                                | missing
            job logs 1 2                            | '2' is one too many
            job list --state done                   | Choose from queued
            job list -o yaml                        | Choose from table, json
            vm create                               | exactly one
            vm create a.json --image a              | exactly one
            vm snapshot                             | needs one of: create, list, revert, delete
            vm snapshot lsit 1                      | Did you mean 'drover vm snapshot list'?
            vm snapshot create 1                    | missing
            vm migrate 1 --async --timeout 1s       | only one
            vm resize 1                             | nothing to resize
            vm resize 1 --disk 1                    | --disk-size
            vm create --image a --hold --wait       | never end
            vm create --image a --context 1=2       | NAME=VALUE
            vm create --image a --network n=1.2.3   | not an IPv4 address
            vm create --image a --nic-model e1000   | Give --network
            vm create --image a --network n=1.2.3.4 --count 2 | one address
            network create n --bridge br0           | --bridge and --range
            network create n --range 10.0.0.0/24    | first and the last
            image add a b --sha256 abc              | 64 hexadecimal
            up --datastore shared                   | shared=/mnt/vms
            up --cpu-overcommit 0.5                 | from 1 to 100
            up --migration-ports 9-1                | first and the last
            vm stop 1 --force --grace 1s            | only one
            policy set                              | nothing to set
            policy set site.conf                    | name a file with --file
            policy set --preset laptop              | Choose from dedicated, desktop
            policy show --host a --label b          | only one
            host label a                            | missing
            host label a b=1 b=2                    | given twice
            host unlabel a b=1                      | key alone
            up --cgroups on                         | Choose from auto, off
            up --max-processes 0                    | whole number from 1
            up --console-devices a,,b               | empty path
            up --port 70000                         | 0 to 65535
            up --accelerator fast                   | Choose from auto
            """)
    void badUsageNamesTheFaultAndDoesNothing(String line, String message) {
        Run run = Run.in(dir, line.split(" ", -1));

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).startsWith("drover: ").contains(message).hasLineCount(1);
        assertThat(run.out()).isEmpty();
        assertThat(dir).isEmptyDirectory();
    }

    @Test
    void helpMayBeAskedForAsAWord() {
        assertThat(Run.in(dir, "job", "help")).isEqualTo(Run.in(dir, "job", "--help"));
        assertThat(Run.in(dir, "job", "help", "wait").out()).contains("Usage: drover job wait");
        assertThat(Run.in(dir, "help", "server").out())
                .contains("drover server --help")
                .doesNotContain("--output");
    }

    @Test
    void withNoClusterKnownTheStatusIsThree() {
        Run run = Run.in(dir, "job", "list");

        assertThat(run.status()).isEqualTo(3);
        assertThat(run.err()).contains("drover up");
    }

    @Test
    void downWhereNothingWasStartedCreatesNothing() {
        assertThat(Run.in(dir, "down").status()).isZero();
        assertThat(dir).isEmptyDirectory();
    }

    @Test
    void aClosedPipeEndsTheCommandQuietly() {
        OutputStream closed = new OutputStream() {
            @Override
            public void write(int unused) throws IOException {
                throw new IOException("Broken pipe");
            }
        };
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        CommandLine line = new CommandLine(
                Main.commands(), new Terminal(closed, err, false, false), new Environment(Map.of(), dir));

        assertThat(line.run(List.of("--help"))).isEqualTo(141);
        assertThat(err.size()).isZero();
    }
}
