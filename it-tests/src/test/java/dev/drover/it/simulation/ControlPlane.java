package dev.drover.it.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.server.dispatch.LinkCommand;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Debt;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.Reminders;
import dev.drover.server.entity.State;
import dev.drover.server.host.Host;
import dev.drover.server.journal.Kind;
import dev.drover.server.journal.StoredForms;
import dev.drover.server.scheduler.Planner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The server's real rules and real stored forms, in actors that crash, sleep and are rebuilt from their journals. */
final class ControlPlane {
    final Map<Address, Actor> actors = new LinkedHashMap<>();
    final Map<String, SimulatedAgent> agents = new LinkedHashMap<>();
    Planner planner = new Planner();

    private final Network network;

    ControlPlane(Network network) {
        this.network = network;
        planner.begin(0);
        network.every(1000, () -> planner.expire(network.now().toEpochMilli()).forEach(this::send));
    }

    void send(Mail mail) {
        network.carry(() -> deliver(mail));
    }

    void deliver(Mail mail) {
        switch (mail.to().type()) {
            case SCHEDULER ->
                planner.hear((SchedulerCommand) mail.command(), network.now().toEpochMilli())
                        .forEach(this::send);
            case LINK -> agents.get(mail.to().id()).hear((LinkCommand) mail.command());
            default -> actors.computeIfAbsent(mail.to(), Actor::new).hear(mail.command());
        }
    }

    /** Every actor and the scheduler lose their memory, and only what the catalog lists as owing is taken up. */
    void crash() {
        planner = new Planner();
        List<Actor> all = List.copyOf(actors.values());
        all.forEach(Actor::sleep);
        for (Actor actor : all) {
            if (actor.state.alarm() != null) {
                deliver(new Mail(actor.address, new Command.Wake()));
            }
            for (Debt debt : actor.state.debts()) {
                deliver(
                        debt.mail().to().equals(Address.SCHEDULER)
                                ? debt.mail()
                                : new Mail(actor.address, new Command.Wake()));
            }
        }
        planner.begin(network.now().toEpochMilli()).forEach(this::send);
    }

    <T> List<T> states(Class<T> type) {
        return actors.values().stream()
                .map(actor -> actor.state)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    final class Actor {
        final Address address;
        final List<Map.Entry<String, String>> journal = new ArrayList<>();
        State state;

        private Reminders reminders = new Reminders();
        private long alarms;

        Actor(Address address) {
            this.address = address;
            state = Kind.of(address).emptyState(address.id());
        }

        void hear(Command command) {
            if (command instanceof Command.Wake) {
                reminders.makeAllDue(state::debts);
                remind();
                return;
            }
            Decision decision = state.decide(command, network.now());
            boolean journalFails = !decision.events().isEmpty() && network.chance(0.03);
            if (!journalFails || network.chance(0.5)) {
                decision.events()
                        .forEach(
                                event -> journal.add(Map.entry(StoredForms.manifest(event), StoredForms.write(event))));
                state = decision.applyTo(state);
            }
            if (state instanceof Host host) {
                assertThat(host.facts().capacity().covers(host.allocated()))
                        .as("the ledger of %s is within its capacity", host)
                        .isTrue();
            }
            if (journalFails) {
                restart();
            } else {
                decision.mail().forEach(ControlPlane.this::send);
                remind();
            }
        }

        void restart() {
            State replayed = Kind.of(address).emptyState(address.id());
            for (Map.Entry<String, String> stored : journal) {
                replayed = replayed.evolve((Event) StoredForms.read(stored.getKey(), stored.getValue()));
            }
            assertThat(replayed).as("what the journal rebuilds").isEqualTo(state);
            sleep();
            remind();
        }

        private void sleep() {
            reminders = new Reminders();
            alarms++;
        }

        private void remind() {
            Reminders sender = reminders;
            for (Debt debt : reminders.due(state.debts(), network.nowMillis())) {
                network.carry(() -> {
                    deliver(debt.mail());
                    if (debt.terms() == Debt.Terms.UNTIL_RECEIVED) {
                        network.carry(() -> sender.received(debt.mail()));
                    }
                });
            }
            long alarm = ++alarms;
            if (state.alarm() != null) {
                network.after(
                        Math.max(
                                100,
                                Duration.between(network.now(), state.alarm()).toMillis()),
                        () -> {
                            if (alarm == alarms) {
                                hear(new Command.Alarm());
                            }
                        });
            }
            reminders
                    .nextDueMillis()
                    .ifPresent(due -> network.after(due - network.nowMillis(), () -> {
                        if (alarm == alarms) {
                            remind();
                        }
                    }));
        }
    }
}
