package dev.drover.it.faults;

import static dev.drover.it.rig.Site.eventually;

import dev.drover.it.rig.Lan;
import dev.drover.it.rig.Servers;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/** Strikes a cluster with one fault after another. Its seed fixes their order, victims and lengths, but not their effects. */
public final class Saboteur {
    private final Servers servers;
    private final Random random;
    private int round;
    private int struck;

    private interface Fault {
        void strike() throws IOException, InterruptedException;
    }

    public Saboteur(Servers servers, Random random) {
        this.servers = servers;
        this.random = random;
    }

    /** Each kind once, and further rounds until then. Gives the number of faults. */
    public int strikeServers(Instant until) throws IOException, InterruptedException {
        return strike(
                until,
                List.of(
                        () -> onServer("is killed", Saboteur::kill),
                        () -> onServer("is frozen", Servers.Server::freeze),
                        () -> onServer("is unplugged", server -> server.machine.unplug()),
                        () -> onServer("is cut from its peers", server -> server.machine.cutFrom(server.peers())),
                        () -> onServer(
                                "is cut from one peer", server -> server.machine.cutFrom(List.of(any(server.peers())))),
                        () -> onServer(
                                "is cut from the database",
                                server -> server.machine.cutFrom(List.of(servers.databaseMachine))),
                        this::restartDatabase));
    }

    public int strikeHosts(Instant until) throws IOException, InterruptedException {
        return strike(
                until,
                List.of(
                        () -> onHost("is killed", Saboteur::kill),
                        () -> onHost("is frozen", Servers.Host::freeze),
                        () -> onHost("is unplugged", host -> host.machine.unplug()),
                        () -> onHost(
                                "is cut from two servers",
                                host -> host.machine.cutFrom(any(servers.all).peers()))));
    }

    private int strike(Instant until, List<Fault> kinds) throws IOException, InterruptedException {
        for (round = 0; round == 0 || Instant.now().isBefore(until); round++) {
            List<Fault> shuffled = new ArrayList<>(kinds);
            Collections.shuffle(shuffled, random);
            for (Fault fault : shuffled) {
                if (round == 0 || Instant.now().isBefore(until)) {
                    fault.strike();
                    struck++;
                }
            }
        }
        return struck;
    }

    /** At first long enough for a takeover. In later rounds it may be too short for one, and the next may not wait for the recovery. */
    private void onServer(String what, Function<Servers.Server, Lan.Outage> fault)
            throws IOException, InterruptedException {
        Servers.Server server = any(servers.all);
        hold(
                "server " + servers.all.indexOf(server) + " " + what,
                round == 0 ? 13 : 2 + random.nextInt(25),
                fault.apply(server));
        if (round == 0 || random.nextInt(3) > 0) {
            awaitServers();
        }
    }

    /** In later rounds it may last until the host is down, and its rerunnable jobs go elsewhere. */
    private void onHost(String what, Function<Servers.Host, Lan.Outage> fault)
            throws IOException, InterruptedException {
        Thread.sleep(5000 + random.nextInt(10_000));
        Servers.Host host = any(servers.hosts);
        hold(
                host.name + " " + what,
                round > 0 && random.nextInt(4) == 0 ? 90 : 8 + random.nextInt(12),
                fault.apply(host));
    }

    private void restartDatabase() throws IOException, InterruptedException {
        say("the database is restarted");
        servers.restartDatabase(() -> {});
        awaitServers();
    }

    private static Lan.Outage kill(Servers.Daemon daemon) {
        daemon.kill();
        return () -> {};
    }

    private void hold(String what, int seconds, Lan.Outage outage) throws IOException, InterruptedException {
        try (outage) {
            say(what + " (" + seconds + " s)");
            for (int second = 0; second < seconds; second++) {
                Thread.sleep(1000);
                servers.restartWhatExited();
            }
        }
    }

    private void awaitServers() {
        eventually()
                .atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> {
                    servers.restartWhatExited();
                    return servers.all.stream().allMatch(Servers.Server::isReady)
                            && servers.members() == servers.all.size();
                });
    }

    private <T> T any(List<T> some) {
        return some.get(random.nextInt(some.size()));
    }

    private static void say(String what) {
        System.out.println(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + what);
    }
}
