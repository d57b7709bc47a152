package dev.drover.server.policy.assignment;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.host.PolicyView;
import dev.drover.protocol.api.host.Presets;
import dev.drover.protocol.api.host.Setting;
import dev.drover.server.dispatch.SchedulerCommand;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import dev.drover.server.entity.State;
import dev.drover.server.entity.Summary;
import dev.drover.server.policy.Policy;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Every policy that has been set, by target. Each host consults it, and keeps a copy of its own. */
public record Policies(long revision, NavigableMap<String, Page> pages) implements State {
    public static final Policies EMPTY = new Policies(0, new TreeMap<>());

    /** The policies travel as one message. */
    private static final int MOST_CHARACTERS = 1 << 20;

    private static final int CHARACTERS_A_PAGE = 400;

    public record Page(String preset, Policy policy, String setBy, Instant setAt) {}

    public sealed interface Request extends Command.For<Policies> {}

    public record Put(String target, String preset, Policy policy, String by) implements Request {

        @Override
        public Decision decideFor(Policies policies, Instant now) {
            return policies.put(this, now);
        }
    }

    public record Remove(String target) implements Request {

        @Override
        public Decision decideFor(Policies policies, Instant now) {
            return policies.pages.containsKey(target)
                    ? Decision.record(new PolicyRemoved(target, now))
                    : Decision.NOTHING;
        }
    }

    /** From a host whose labels have changed, or from the scheduler for one that has an older revision. */
    public record Consult(String host, NavigableMap<String, String> labels) implements Request {

        @Override
        public Decision decideFor(Policies policies, Instant now) {
            return Decision.send(new Mail(Address.host(host), policies.adoption(host, labels)));
        }
    }

    /** To a host: its policy as of one revision of the policies, if it still has these labels. */
    public record Adopt(long revision, NavigableMap<String, String> labels, String target, Policy policy)
            implements Command.For<Adopter> {

        @Override
        public Decision decideFor(Adopter host, Instant now) {
            return host.adopt(this, now);
        }
    }

    public interface Adopter {
        Decision adopt(Adopt adopt, Instant now);
    }

    public sealed interface Change extends Event {}

    public record PolicySet(String target, String preset, Policy policy, String by, Instant at) implements Change {
        @Override
        public String why() {
            return "for " + target + ", by " + by;
        }
    }

    public record PolicyRemoved(String target, Instant at) implements Change {
        @Override
        public String why() {
            return "for " + target;
        }
    }

    public Policies {
        pages = Collections.unmodifiableNavigableMap(pages);
    }

    private Decision put(Put put, Instant now) {
        Page page = pages.get(put.target());
        if (page != null && page.policy().equals(put.policy()) && page.preset().equals(put.preset())) {
            return Decision.NOTHING;
        }
        PolicySet set = new PolicySet(put.target(), put.preset(), put.policy(), put.by(), now);
        long characters = evolve(set).pages.values().stream()
                .mapToLong(kept -> CHARACTERS_A_PAGE
                        + kept.policy().expressions().toString().length())
                .sum();
        return characters > MOST_CHARACTERS
                ? Decision.refuse(
                        Refusal.Code.TOO_LARGE,
                        "The policies together would pass 1 MiB.",
                        "Give hosts a label, and set one policy for that.")
                : Decision.record(set);
    }

    public Adopt adoption(String host, NavigableMap<String, String> labels) {
        String target =
                Targets.of(host, labels).filter(pages::containsKey).findFirst().orElse(Targets.DEFAULT);
        return new Adopt(
                revision,
                labels,
                target,
                pages.containsKey(target) ? pages.get(target).policy() : Policy.DEDICATED);
    }

    @Override
    public Policies evolve(Event event) {
        NavigableMap<String, Page> next = new TreeMap<>(pages);
        if (event instanceof PolicySet set) {
            next.put(set.target(), new Page(set.preset(), set.policy(), set.by(), set.at()));
        } else {
            next.remove(((PolicyRemoved) event).target());
        }
        return new Policies(revision + 1, next);
    }

    @Override
    public List<PendingMessage> pending() {
        return List.of(PendingMessage.toScheduler(new SchedulerCommand.PoliciesChanged(revision)));
    }

    @Override
    public Summary summary() {
        return new Summary("policy", Address.POLICIES.id(), null, "set", null, null);
    }

    /** By target. There is always a default. */
    public NavigableMap<String, PolicyView> views() {
        NavigableMap<String, PolicyView> views = new TreeMap<>(
                Map.of(Targets.DEFAULT, new PolicyView(Targets.DEFAULT, Presets.DEDICATED, Map.of(), null, null)));
        pages.forEach((target, page) -> views.put(target, view(target, page)));
        return views;
    }

    private static PolicyView view(String target, Page page) {
        Map<String, String> texts = new LinkedHashMap<>();
        Arrays.stream(Setting.values())
                .filter(page.policy()::sets)
                .forEach(setting -> texts.put(
                        setting.toString(), page.policy().expression(setting).toString()));
        return new PolicyView(target, page.preset(), texts, page.setBy(), page.setAt());
    }
}
