package dev.drover.cli.command.scheduler;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import dev.drover.cli.terminal.Text;
import dev.drover.protocol.HostList;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code drover reservation}. */
public final class ReservationCommands {
    private static final Option START =
            Option.of("--start", "TIME", "When it begins: 2030-01-31T08:00 here, now, or a duration from now");
    private static final Option DURATION = Option.of("--duration", "DURATION", "How long it lasts");
    private static final Option HOSTS = Option.of("--hosts", "HOST,...", "Keep these hosts; n[1-8] stands for eight");
    private static final Option ALL_HOSTS = Option.flag("--all-hosts", "Keep every host");
    private static final Option CPUS = Option.of("--cpus", "N", "Keep so many CPUs, on hosts that Drover chooses now");
    private static final Option MAINTENANCE =
            Option.flag("--maintenance", "Move VMs off beforehand, and run only work that names it");
    private static final Option ACCOUNTS = Option.of("--accounts", "ACCOUNT,...", "Whose work may use it");
    private static final Option USERS = Option.of("--users", "USER,...", "The same by user");
    private static final Option REPEAT =
            Option.of("--repeat", "daily|weekly", "Again at that time of day here, until it is deleted");

    private ReservationCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "reservation create NAME",
                        "Keep hosts for maintenance, or hosts or CPUs for some accounts or users",
                        "lab --start 2030-01-31T10:00 --duration 2h --cpus 40 --accounts course --repeat weekly",
                        ReservationCommands::create,
                        START,
                        DURATION,
                        HOSTS,
                        ALL_HOSTS,
                        CPUS,
                        MAINTENANCE,
                        ACCOUNTS,
                        USERS,
                        REPEAT),
                Command.of(
                        "reservation list",
                        "List the reservations that are in force or to come",
                        "",
                        ReservationCommands::list),
                Command.of(
                        "reservation show NAME...",
                        "Show a reservation, and the work that is in its way",
                        "lab",
                        call -> Each.run(
                                call,
                                name -> call.client().send(Request.get("reservations", name)),
                                ReservationCommands::details)),
                Command.of(
                        "reservation events NAME",
                        "Show a reservation's history",
                        "lab",
                        call -> Each.events(call, "reservations")),
                Command.of(
                        "reservation delete NAME...",
                        "Delete reservations. Work that runs in them goes on",
                        "lab",
                        call -> Each.delete(call, "reservations", "Reservation")));
    }

    private static int create(Invocation call) {
        Arguments given = call.arguments();
        if (!given.has(START) || !given.has(DURATION)) {
            throw Failure.usage("It does not say when. Give --start and --duration.");
        }
        Document made = post(
                call,
                Document.empty()
                        .with("name", call.operand(0))
                        .with("start", given.read(START, ReservationCommands::start))
                        .with("durationSeconds", given.read(DURATION, Values::seconds))
                        .with("hosts", given.read(HOSTS, HostList::expand))
                        .with("allHosts", given.has(ALL_HOSTS))
                        .with("cpus", given.read(CPUS, Values::cpus))
                        .with("maintenance", given.has(MAINTENANCE))
                        .with("accounts", given.read(ACCOUNTS, Values::names))
                        .with("users", given.read(USERS, Values::names))
                        .with("repeat", given.read(REPEAT, text -> Values.oneOf(text, List.of("daily", "weekly")))));
        call.terminal()
                .note("It is from " + made.text("from") + " until " + made.text("until") + ", on " + where(made) + ".");
        call.print(made, reservation -> reservation.text("name") + "\n");
        return 0;
    }

    private static String start(String text) {
        if (text.matches("\\d{1,2}(:\\d\\d)+")) {
            throw Values.notAllowed(text, "Give the day too, as in 2030-01-31T08:00, or a duration such as 2h.");
        }
        return Values.time(text.equals("now") ? "0s" : text);
    }

    /** It warns of the work that is in the way. */
    public static Document post(Invocation call, Document spec) {
        String zone = ZoneId.systemDefault().getId();
        Document made = call.client()
                .send(Request.post("reservations")
                        .body(spec.with(
                                "timeZone",
                                spec.has("repeat")
                                                && ZoneId.getAvailableZoneIds().contains(zone)
                                        ? zone
                                        : null)));
        if (!made.list("conflicts", String.class).isEmpty()) {
            call.terminal()
                    .warn("work that was placed earlier may still be there when it begins: "
                            + Text.shortened(String.join(", ", made.list("conflicts", String.class)), 200)
                            + ". No job is stopped for a reservation; drover host drain --deadline does that.");
        }
        return made;
    }

    /** Empty for one of all hosts. */
    public static List<String> hosts(Document reservation) {
        return (reservation.has("cpusByHost")
                        ? reservation.object("cpusByHost").fields().keySet()
                        : reservation.object("spec").list("hosts", String.class))
                .stream().sorted(HostList.ORDER).toList();
    }

    private static String where(Document reservation) {
        return reservation.object("spec").is("allHosts") ? "(all)" : HostList.compress(hosts(reservation));
    }

    private static String purpose(Document spec) {
        return Stream.of(
                        spec.is("maintenance") ? Stream.of("maintenance") : Stream.<String>empty(),
                        spec.list("accounts", String.class).stream().map(account -> "account:" + account),
                        spec.list("users", String.class).stream())
                .flatMap(some -> some)
                .collect(Collectors.joining(","));
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("reservations")), all -> {
            Table table = new Table().row("NAME", "STATE", "FROM", "DURATION", "REPEAT", "HOSTS", "CPUS", "FOR");
            for (Document reservation : all) {
                Document spec = reservation.object("spec");
                table.row(
                        reservation.text("name"),
                        reservation.text("state"),
                        reservation.text("from"),
                        Cells.seconds(spec, "durationSeconds"),
                        spec.find("repeat"),
                        where(reservation),
                        spec.find("cpus"),
                        purpose(spec));
            }
            return table;
        });
        return 0;
    }

    private static Table details(Document reservation) {
        Document spec = reservation.object("spec");
        return new Table()
                .field("Name", reservation.text("name"))
                .field("State", reservation.text("state"))
                .field("From", reservation.text("from"))
                .field("Until", reservation.text("until"))
                .field(
                        "Repeats",
                        spec.has("repeat")
                                ? spec.text("repeat") + ", in " + requireNonNullElse(spec.find("timeZone"), "UTC")
                                : null)
                .field("Hosts", where(reservation))
                .field("CPUs", spec.find("cpus"))
                .field("For", purpose(spec))
                .field("Conflicts", Cells.joined(reservation.list("conflicts", String.class), ", "));
    }
}
