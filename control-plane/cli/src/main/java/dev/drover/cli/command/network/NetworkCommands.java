package dev.drover.cli.command.network;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.cli.command.Cells;
import dev.drover.cli.command.Each;
import dev.drover.cli.command.SharedOptions;
import dev.drover.cli.syntax.Arguments;
import dev.drover.cli.syntax.Command;
import dev.drover.cli.syntax.Invocation;
import dev.drover.cli.syntax.Option;
import dev.drover.cli.syntax.Values;
import dev.drover.cli.terminal.Failure;
import dev.drover.cli.terminal.Table;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** {@code drover network} and {@code drover datastore}. */
public final class NetworkCommands {
    private static final Option BRIDGE = Option.of("--bridge", "NAME", "The bridge that the hosts have for it");
    private static final Option NAT =
            Option.flag("--nat", "Each host makes a bridge, with DHCP and DNS, through which its guests reach out");
    private static final Option UPLINK = Option.of("--uplink", "IF", "The hosts' interface that carries the VLAN");
    private static final Option VLAN = Option.of("--vlan", "N", "Each host makes a bridge for this VLAN");
    private static final Option DHCP = Option.flag("--dhcp", "Answer each guest's DHCP with its leased address");
    private static final Option UNMANAGED = Option.flag(
            "--unmanaged", "Lease nothing, and let guests use any address; only for operators, unless --users says");
    private static final Option RANGE =
            Option.of("--range", "FIRST-LAST", "The IPv4 addresses to lease; with --nat, some are chosen");
    private static final Option PREFIX = Option.of("--prefix", "N", "The length of the subnet's prefix (default 24)");
    private static final Option GATEWAY = Option.of("--gateway", "IP", "The guests' default route");
    private static final Option DNS = Option.of("--dns", "IP", "A name server for the guests; may be repeated")
            .repeated();

    private static final Option USERS = Option.of(
            "--users",
            "WHO,...",
            "Who may put a VM on it, beside operators: USER, @GROUP, account:NAME, or '*' (the default)");

    private NetworkCommands() {}

    public static List<Command> table() {
        return List.of(
                Command.of(
                        "network create NAME",
                        "Add a network on a bridge, on a VLAN or behind NAT",
                        "office --bridge br0 --range 10.0.0.100-10.0.0.199 --gateway 10.0.0.1 --dns 10.0.0.1",
                        NetworkCommands::create,
                        BRIDGE,
                        NAT,
                        UPLINK,
                        VLAN,
                        RANGE,
                        PREFIX,
                        GATEWAY,
                        DNS,
                        DHCP,
                        UNMANAGED,
                        USERS,
                        SharedOptions.KEY),
                Command.of(
                        "network set NAME...",
                        "Say who may put a VM on networks",
                        "office --users ada,ben",
                        call -> Each.run(
                                call,
                                name -> call.client()
                                        .send(Request.post("networks", name, "set-users")
                                                .body(SharedOptions.users(call.arguments(), USERS))),
                                NetworkCommands::network),
                        USERS),
                Command.of("network list", "List the networks", "", NetworkCommands::list),
                Command.of(
                        "network show NAME...",
                        "Show a network and its leased addresses",
                        "office",
                        NetworkCommands::show),
                Command.of(
                        "network delete NAME...",
                        "Remove networks that no VM is on",
                        "office",
                        call -> Each.delete(call, "networks", "Network")),
                Command.of(
                        "datastore list",
                        "List the datastores, with their room and the hosts that reach each",
                        "",
                        NetworkCommands::datastores));
    }

    private static int create(Invocation call) {
        Arguments given = call.arguments();
        List<String> range = given.read(RANGE, NetworkCommands::range);
        if (!given.has(NAT) && ((range == null && !given.has(UNMANAGED)) || !(given.has(BRIDGE) || given.has(VLAN)))) {
            throw Failure.usage(
                    "A network needs --nat, or --bridge and --range, as in --bridge br0 --range 10.0.0.100-10.0.0.199.");
        }
        Document spec = Document.empty()
                .with("name", call.operand(0))
                .with("bridge", given.text(BRIDGE))
                .with("users", given.read(USERS, Values::names))
                .with("nat", given.has(NAT) ? true : null)
                .with("dhcp", given.has(DHCP) ? true : null)
                .with("unmanaged", given.has(UNMANAGED) ? true : null)
                .with("uplink", given.text(UPLINK))
                .with("vlan", given.read(VLAN, Values.whole(1, 4094)))
                .with("firstIp", range == null ? null : range.get(0))
                .with("lastIp", range == null ? null : range.get(1))
                .with("prefixLength", given.read(PREFIX, Values.whole(1, 30)))
                .with("gateway", given.read(GATEWAY, Values::address))
                .with("dns", given.has(DNS) ? given.readAll(DNS, Values::address) : null);
        Request request = Request.post("networks").body(spec).once(given.read(SharedOptions.KEY, Values::key));
        call.print(call.client().send(request), network -> network.text("name") + "\n");
        return 0;
    }

    private static List<String> range(String text) {
        String[] ends = text.split("-", -1);
        if (ends.length != 2) {
            throw Values.notAllowed(text, "Give the first and the last address, like 10.0.0.100-10.0.0.199.");
        }
        return List.of(Values.address(ends[0]), Values.address(ends[1]));
    }

    private static int list(Invocation call) {
        call.print(call.client().list(Request.get("networks")), networks -> {
            Table table = new Table().row("NAME", "BRIDGE", "RANGE", "GATEWAY", "LEASED");
            for (Document network : networks) {
                Document spec = network.object("spec");
                table.row(
                        network.text("name"),
                        bridge(spec),
                        addresses(spec),
                        spec.find("gateway"),
                        network.text("leased") + "/" + network.text("addresses"));
            }
            return table;
        });
        return 0;
    }

    private static int show(Invocation call) {
        return Each.run(
                call,
                name -> call.client()
                        .send(Request.get("networks", name))
                        .with("leases", call.client().list(Request.get("networks", name, "addresses"))),
                NetworkCommands::network);
    }

    private static String network(Document network) {
        Document spec = network.object("spec");
        Table fields = new Table()
                .field("Name", network.text("name"))
                .field("Bridge", bridge(spec))
                .field("Range", addresses(spec))
                .field("DHCP", spec.is("dhcp") ? "yes" : null)
                .field("Gateway", spec.find("gateway"))
                .field("DNS", Cells.joined(spec.list("dns", String.class), ", "))
                .field("Users", Cells.names(spec, "users", "everyone", "only operators"))
                .field("Leased", network.text("leased") + " of " + network.text("addresses"));
        List<Document> leases = network.list("leases", Document.class);
        Table table = new Table().row("IP", "MAC", "VM");
        leases.forEach(lease -> table.row(lease.find("ip"), lease.text("mac"), lease.text("vm")));
        return fields + (leases.isEmpty() ? "" : "\n" + table);
    }

    private static String bridge(Document spec) {
        return spec.text("bridge")
                + (spec.is("nat")
                        ? " (NAT)"
                        : spec.has("vlan") ? " (VLAN " + spec.text("vlan") + " on " + spec.text("uplink") + ")" : "");
    }

    private static String addresses(Document spec) {
        return spec.is("unmanaged")
                ? "unmanaged"
                : spec.text("firstIp") + "-" + spec.text("lastIp") + "/" + spec.text("prefixLength");
    }

    private static int datastores(Invocation call) {
        List<Document> datastores = call.client().list(Request.get("datastores"));
        Table table = new Table().row("NAME", "ID", "SIZE", "USED", "PROMISED", "LIMIT", "HOSTS");
        Set<String> names = new HashSet<>();
        for (Document datastore : datastores) {
            table.row(
                    datastore.text("name"),
                    datastore.text("id"),
                    Cells.size(datastore, "sizeBytes"),
                    Cells.size(datastore, "usedBytes"),
                    Cells.size(datastore, "promisedBytes"),
                    Cells.size(datastore, "mostPromisedBytes"),
                    String.join(",", datastore.list("hosts", String.class)));
            if (!names.add(datastore.text("name")) && !datastore.text("name").equals("local")) {
                call.terminal()
                        .warn("hosts see different directories as " + datastore.text("name")
                                + ". Check that each has mounted it.");
            }
        }
        call.print(datastores, unused -> table);
        return 0;
    }
}
