package dev.drover.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.PowerSaving;
import dev.drover.protocol.Processors;
import dev.drover.protocol.Resources;
import dev.drover.protocol.VmSupport;
import dev.drover.protocol.Workload;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.job.JobChange;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.dispatch.Admission;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Grant;
import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.SchedulingRules;
import dev.drover.server.dispatch.SlotCommand;
import dev.drover.server.dispatch.Submitter;
import dev.drover.server.dispatch.Ticket;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Payer;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.host.HostCommand;
import dev.drover.server.job.JobCommand;
import dev.drover.server.policy.Policy;
import dev.drover.server.policy.PolicyReader;
import dev.drover.server.slot.Slot;
import dev.drover.server.vm.VmCommand;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Things that the rules' tests start from, and the table that they check every state against every command with. */
public final class Given {
    public static final Instant NOON = Instant.parse("2026-01-01T12:00:00Z");
    public static final Resources ONE_CPU = new Resources(Cpus.ONE, 0, 0);

    private Given() {}

    public static JobSpec jobSpec(String moreFields) {
        return RequestReader.read(("{\"command\":[\"true\"]" + moreFields + "}").getBytes(UTF_8), JobSpec.class)
                .checked();
    }

    public static Command alter(String change) {
        return new JobCommand.Alter(
                RequestReader.read(change.getBytes(UTF_8), JobChange.class),
                admission(SchedulingRules.UNTOUCHED, "ann"));
    }

    public static Admission admission(SchedulingRules rules, String user, String... groups) {
        return new Admission(rules, new Submitter(user, Set.of(groups), user.equals("root")));
    }

    public static <T> T read(String json, Class<T> type) {
        return RequestReader.read(json.replace('\'', '"').getBytes(UTF_8), type);
    }

    public static VmSpec vmSpec(String moreFields) {
        return RequestReader.read(
                        ("{\"disks\":[{\"sizeBytes\":2097152}]" + moreFields + "}").getBytes(UTF_8), VmSpec.class)
                .checked();
    }

    public static Command createVm(String id, String moreFields) {
        return new VmCommand.Create(id, new Blueprint(vmSpec(moreFields), List.of(), List.of()), new Payer("ann"));
    }

    /** The orders that a state owes, as ORDER@HOST. */
    public static List<String> orders(State state) {
        return state.pending().stream()
                .map(PendingMessage::mail)
                .filter(mail -> mail.command() instanceof LinkCommand.Deliver)
                .map(mail -> names(Stream.of(mail)).get(0) + "@" + mail.to().id())
                .toList();
    }

    public static HostFacts facts(int cpus, boolean runsVms) {
        return new HostFacts(
                "1",
                new Resources(new Cpus(1000L * cpus), 1L << 30, 0),
                new Processors(1, 1),
                runsVms ? "tcg" : null,
                null,
                VmSupport.PLAIN,
                "proc",
                List.of(),
                PowerSaving.NONE);
    }

    public static Grant grant(Workload workload, int ticket, long claim) {
        return new Grant("h", 1, claim, new Ticket(workload, ticket), shape(workload.kind(), ONE_CPU));
    }

    public static PlacementRequest shape(Workload.Kind kind, Resources needs) {
        return new PlacementRequest(
                kind,
                needs,
                new Payer("ann"),
                false,
                null,
                null,
                kind == Workload.Kind.JOB ? new PlacementRequest.Batch("default", 1, null) : null);
    }

    public static Command offer(Grant grant) {
        return new WorkloadCommand.Offer(grant, Directive.NONE);
    }

    public static Command directive(Grant grant, long serial, Directive.Action action, long graceSeconds) {
        return new WorkloadCommand.Offer(grant, new Directive(serial, action, graceSeconds, "because"));
    }

    /** Each setting is written NAME=EXPRESSION. */
    public static Policy policy(String... settings) {
        return PolicyReader.read(new PolicySpec(
                null,
                Stream.of(settings)
                        .map(setting -> setting.split("=", 2))
                        .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]))));
    }

    public static State after(State start, Command... commands) {
        State state = start;
        for (Command command : commands) {
            Decision decision = state.decide(command, NOON);
            assertThat(decision.refusal()).isNull();
            state = decision.applyTo(state);
        }
        return state;
    }

    /** What the state becomes at its next deadline. */
    public static State atAlarm(State state) {
        return state.decide(new Command.Alarm(), state.alarm()).applyTo(state);
    }

    /** The names of what is sent: an order by its own. */
    public static List<String> names(Stream<Mail> mail) {
        return mail.map(Mail::command)
                .map(command -> command instanceof LinkCommand.Deliver deliver ? deliver.order() : command)
                .map(sent -> sent.getClass().getSimpleName())
                .toList();
    }

    /**
     * Checks a table with a column for each state and a row for each command. A cell is the status that events lead to,
     * {@code =} for events that keep the status, {@code .} for no events, or {@code no} for a refusal. Every command is
     * also repeated, which must change nothing more.
     */
    public static void table(Map<String, State> states, Map<String, Command> commands, String table) {
        List<List<String>> rows =
                table.lines().map(line -> List.of(line.strip().split(" +"))).toList();
        List<String> columns = rows.get(0).subList(1, rows.get(0).size());
        assertThat(columns).containsExactlyInAnyOrderElementsOf(states.keySet());
        assertThat(rows.stream().skip(1).map(row -> row.get(0))).containsExactlyInAnyOrderElementsOf(commands.keySet());
        for (List<String> row : rows.subList(1, rows.size())) {
            List<String> actual = columns.stream()
                    .map(column -> cell(states.get(column), commands.get(row.get(0))))
                    .toList();
            assertThat(actual).as("%s against %s", row.get(0), columns).isEqualTo(row.subList(1, row.size()));
        }
    }

    /** Fails when a command is added to the product and not to the table. */
    public static void covers(Map<String, Command> commands, Set<Class<?>> notForThisActor, Class<?>... families) {
        assertThat(commands.values().stream().<Class<?>>map(Object::getClass))
                .containsAll(Arrays.stream(families)
                        .flatMap(family -> Arrays.stream(family.getPermittedSubclasses()))
                        .filter(type -> !notForThisActor.contains(type))
                        .toList());
    }

    private static String cell(State before, Command command) {
        Decision decision = before.decide(command, NOON);
        if (decision.refusal() != null) {
            return "no";
        }
        State after = decision.applyTo(before);
        // Each connection is a new one, and each hearing of a policy may move a slot a step further.
        if (!(command instanceof HostCommand.Connect)
                && !(command instanceof SlotCommand.Claim claim && claim.conditions() != null)) {
            assertThat(after.decide(command, NOON).events())
                    .as("%s repeated on %s", command, before)
                    .isEmpty();
        }
        return decision.events().isEmpty() ? "." : status(after).equals(status(before)) ? "=" : status(after);
    }

    private static String status(State state) {
        return state instanceof Slot slot
                ? slot.activity().phase().name().toLowerCase(Locale.ROOT)
                : state.summary().status();
    }
}
