package dev.drover.it.faults;

import static dev.drover.it.rig.Site.eventually;

import dev.drover.it.rig.Api;
import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/** Strikes a cluster with one fault after another. Its seed fixes their order, victims and lengths, but not their effects. */
@SuppressWarnings("try") // An outage is only there to be closed.
public final class Saboteur {
    private static final Duration SHUTDOWN_GRACE = Duration.ofSeconds(3);

    private final Servers servers;
    private final Clients clients;
    private final Faults faults;
    private final Random random;

    private interface Fault {
        void strike() throws IOException, InterruptedException;
    }

    private interface Cause<T> {
        Lan.Outage begin(T victim) throws IOException, InterruptedException;
    }

    public Saboteur(Servers servers, Clients clients, Random random) {
        this.servers = servers;
        this.clients = clients;
        this.random = random;
        faults = clients.faults;
    }

    /** A fence command that tells the truth: it succeeds for a host whose power is off, and reaches no other. */
    public static List<String> fenceFlags(Servers servers) {
        return List.of("--fence-command", "test -e '" + offSign(servers, "") + "'\"$DROVER_HOST\"");
    }

    private static Path offSign(Servers servers, String host) {
        return servers.client.scratch.resolve("off-" + host);
    }

    /** Each kind once: long enough for a takeover, and with time to recover. */
    public void strikeServersOnce() throws IOException, InterruptedException {
        strikeEach(serverFaults(true), Instant.MAX);
    }

    public void killServerAndRestartDatabase() throws IOException, InterruptedException {
        onServer(true, "is killed", Saboteur::kill);
        restartDatabase();
    }

    /** A fault may be too short for a takeover, and the next may not wait for the recovery. */
    public void strikeServers(Instant until) throws IOException, InterruptedException {
        while (Instant.now().isBefore(until)) {
            strikeEach(serverFaults(false), until);
        }
    }

    public void strikeHostsOnce() throws IOException, InterruptedException {
        strikeEach(hostFaults(servers.hosts), Instant.MAX);
    }

    /** By turns, one host is away for long enough to be down while the others are struck, and the database is rewound. */
    public void strikeHosts(Instant until) throws IOException, InterruptedException {
        List<Map.Entry<String, Cause<Servers.Host>>> absences = new ArrayList<>(List.of(
                Map.entry("is unplugged for minutes", host -> host.machine.unplug()),
                Map.entry("is frozen for minutes", Servers.Host::freeze),
                Map.entry("loses power for minutes", this::stayOff)));
        Collections.shuffle(absences, random);
        for (int round = 0; Instant.now().isBefore(until); round++) {
            Map.Entry<String, Cause<Servers.Host>> absence = absences.get(round % absences.size());
            Servers.Host away = any(servers.hosts);
            List<Fault> onOthers = hostFaults(
                    servers.hosts.stream().filter(host -> !host.equals(away)).toList());
            count("a host", away.name, absence.getKey());
            try (Lan.Outage outage = absence.getValue().begin(away)) {
                strikeEach(onOthers, until);
                strikeEach(onOthers, until);
                say(away.name + " comes back" + (isDown(away) ? ", having been down" : ""));
            }
            if (Instant.now().isBefore(until)) {
                awaitHosts();
                rewindDatabase(any(hostFaults(servers.hosts)));
            }
        }
    }

    private List<Fault> serverFaults(boolean patient) {
        return List.of(
                () -> onServer(patient, "is killed", Saboteur::kill),
                () -> onServer(patient, "is frozen", Servers.Server::freeze),
                () -> onServer(patient, "is unplugged", server -> server.machine.unplug()),
                () -> onServer(patient, "is cut from its peers", server -> server.machine.cutFrom(server.peers())),
                () -> onServer(
                        patient,
                        "is cut from one peer",
                        server -> server.machine.cutFrom(List.of(any(server.peers())))),
                () -> onServer(
                        patient,
                        "is cut from the database",
                        server -> server.machine.cutFrom(List.of(servers.databaseMachine))),
                this::restartDatabase);
    }

    private List<Fault> hostFaults(List<Servers.Host> among) {
        return List.of(
                () -> onHost(among, "has its agent killed", Saboteur::kill),
                () -> onHost(among, "has its agent frozen", Servers.Host::freeze),
                () -> onHost(among, "is unplugged", host -> host.machine.unplug()),
                () -> onHost(
                        among,
                        "is cut from two servers",
                        host -> host.machine.cutFrom(any(servers.all).peers())),
                () -> onHost(among, "is shut down", host -> noted(host, on -> on.shutDown(SHUTDOWN_GRACE))),
                () -> onHost(among, "loses power", host -> noted(host, Servers.Host::cutPower)));
    }

    private void strikeEach(List<Fault> kinds, Instant until) throws IOException, InterruptedException {
        List<Fault> shuffled = new ArrayList<>(kinds);
        Collections.shuffle(shuffled, random);
        for (Fault fault : shuffled) {
            if (Instant.now().isBefore(until)) {
                fault.strike();
            }
        }
    }

    private void onServer(boolean patient, String what, Cause<Servers.Server> cause)
            throws IOException, InterruptedException {
        Servers.Server server = any(servers.all);
        count("a server", "server " + servers.all.indexOf(server), what);
        hold(patient ? 13 : 2 + random.nextInt(20), cause.begin(server));
        if (patient || random.nextInt(3) > 0) {
            awaitServers();
        }
    }

    private void onHost(List<Servers.Host> among, String what, Cause<Servers.Host> cause)
            throws IOException, InterruptedException {
        hold(2 + random.nextInt(5), () -> {});
        Servers.Host host = any(among);
        count("a host", host.name, what);
        hold(2 + random.nextInt(13), cause.begin(host));
    }

    private Lan.Outage noted(Servers.Host host, Cause<Servers.Host> shutdown) throws IOException, InterruptedException {
        Instant began = Instant.now();
        Lan.Outage off = shutdown.begin(host);
        return () -> {
            faults.shutdowns().add(new Faults.Shutdown(host.name, Span.since(began)));
            off.close();
        };
    }

    private Lan.Outage stayOff(Servers.Host host) throws IOException, InterruptedException {
        Lan.Outage off = noted(host, Servers.Host::cutPower);
        File sign = Files.createFile(offSign(servers, host.name)).toFile();
        return () -> {
            sign.delete();
            off.close();
        };
    }

    private void restartDatabase() throws IOException, InterruptedException {
        count("the database", "the database", "is restarted");
        servers.restartDatabase(() -> {});
        awaitServers();
    }

    public void rewindDatabase() throws IOException, InterruptedException {
        rewindDatabase(() -> {});
    }

    /** Loses a few seconds' writes, and then does the operator's part. */
    private void rewindDatabase(Fault meanwhile) throws IOException, InterruptedException {
        Instant began = Instant.now();
        servers.backUpDatabase();
        say("the database is backed up");
        int before = clients.jobs.runs().size();
        meanwhile.strike();
        await("jobs that the backup lacks", () -> clients.jobs.runs().size() > before + 10);
        count("the database", "the database", "is rewound");
        servers.rewindDatabase();
        faults.rewinds().add(Span.since(began));
        await(
                "the scheduler pausing after a rewind",
                () -> anyApi().get("/v1/scheduler").get("paused").asBoolean());
        awaitHosts();
        await(
                "the scheduler resuming",
                () -> !anyApi().post("/v1/scheduler/resume").get("paused").asBoolean());
        say("the scheduler is resumed");
    }

    private static Lan.Outage kill(Servers.Daemon daemon) {
        daemon.kill();
        return () -> {};
    }

    private void hold(int seconds, Lan.Outage outage) throws IOException, InterruptedException {
        try (outage) {
            for (int second = 0; second < seconds; second++) {
                Thread.sleep(1000);
                servers.restartWhatExited();
            }
        }
    }

    private void awaitServers() {
        await(
                "all servers",
                () -> servers.all.stream().allMatch(Servers.Server::isReady)
                        && servers.members() == servers.all.size());
    }

    /** Until each has been heard from anew: a rewound database lists them as they were. */
    private void awaitHosts() {
        Instant since = Instant.now();
        await(
                "all hosts",
                () -> anyApi().list("/v1/hosts").stream()
                        .allMatch(host -> Evidence.state(host).equals("up")
                                && host.hasNonNull("linkRttMillis")
                                && Instant.parse(host.get("observedAt").asText())
                                        .isAfter(since)));
    }

    private void await(String what, Callable<Boolean> condition) {
        eventually()
                .alias(what)
                .atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofSeconds(1))
                .ignoreExceptionsMatching(e ->
                        e instanceof UncheckedIOException || e instanceof SQLException || e instanceof AssertionError)
                .until(() -> {
                    servers.restartWhatExited();
                    return condition.call();
                });
    }

    private boolean isDown(Servers.Host host) {
        try {
            return anyApi().column("/v1/hosts?state=down", "name").contains(host.name);
        } catch (UncheckedIOException | AssertionError unknown) {
            return false;
        }
    }

    /** Not by the seed, which must give the same faults however often this is asked. */
    private Api anyApi() {
        return servers.all
                .get(ThreadLocalRandom.current().nextInt(servers.all.size()))
                .api()
                .within(Duration.ofSeconds(5));
    }

    private <T> T any(List<T> some) {
        return some.get(random.nextInt(some.size()));
    }

    private void count(String kind, String victim, String what) {
        faults.counts().merge(kind + " " + what, 1, Integer::sum);
        say(victim + " " + what);
    }

    private static void say(String what) {
        System.out.println(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + what);
    }
}
