package dev.drover.cli.syntax;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Endpoint;
import dev.drover.cli.client.Environment;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Terminal;
import java.nio.file.Files;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a command: what it was given, where it prints, and the cluster that it talks to. */
public final class Invocation {
    private final Arguments arguments;
    private final Terminal terminal;
    private final Environment environment;
    private final String format;
    private @Nullable Client client;
    private boolean ofTheJob;

    Invocation(Command command, Arguments arguments, Terminal terminal, Environment environment) {
        this.arguments = arguments;
        this.terminal = terminal;
        this.environment = environment;
        this.format = requireNonNullElse(
                arguments.read(Option.OUTPUT, text -> Values.oneOf(text, command.formats())), "table");
    }

    public Arguments arguments() {
        return arguments;
    }

    public Terminal terminal() {
        return terminal;
    }

    public Environment environment() {
        return environment;
    }

    public boolean json() {
        return format.equals("json");
    }

    public String operand(int index) {
        return arguments.operands().get(index);
    }

    /** Found on first use, so that a command that needs no server needs no configuration. */
    public Client client() {
        if (client == null) {
            String socket = environment.get(Endpoint.SOCKET_VARIABLE);
            client = new Client(
                    ofTheJob && socket != null && Files.exists(environment.path(socket))
                            ? Endpoint.ofAgent(environment, environment.path(socket), null)
                            : Endpoint.find(environment),
                    terminal);
        }
        return client;
    }

    /** Inside a job, it talks to that job's cluster. The owner's configuration may name another, where the same id is another job. */
    public Invocation inJobsCluster() {
        ofTheJob = environment.get("DROVER_JOB_ID") != null;
        return this;
    }

    /** Prints a result in the format that was asked for. */
    public <T> void print(T result, Function<T, Object> forPeople) {
        Object shown = json() ? JsonText.pretty(result) + "\n" : forPeople.apply(result);
        terminal.print(format.equals("csv") && shown instanceof Table table ? table.csv() : shown.toString());
    }
}
