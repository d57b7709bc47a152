package dev.drover.server.job;

import dev.drover.protocol.api.job.DependencySpec;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.PendingMessage;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What must come to pass before a job or an array goes before the scheduler: its dependencies that are not yet met, and its time. */
public record StartConditions(
        List<Condition> conditions, @Nullable Instant notBefore) {
    public enum Status {
        UNASKED,
        WATCHED,
        MET,
        BROKEN
    }

    public record Condition(DependencySpec on, Status status) {
        Watch.Watcher watcher(Address self) {
            return new Watch.Watcher(self, on.job(), on.type().equals("after"));
        }

        Status at(Watch.Stage stage, Watch.Watcher watcher) {
            if (!watcher.isDue(stage)) {
                return Status.WATCHED;
            }
            return on.type().equals(stage == Watch.Stage.SUCCEEDED ? "afternotok" : "afterok")
                    ? Status.BROKEN
                    : Status.MET;
        }

        String words() {
            return "job " + on.job()
                    + switch (on.type()) {
                        case "after" -> " to start";
                        case "afterok" -> " to succeed";
                        case "afternotok" -> " to fail";
                        default -> " to end";
                    };
        }

        String whyBroken() {
            return "its dependency " + on + " can never be met, as job " + on.job()
                    + (on.type().equals("afterok") ? " did not succeed" : " succeeded");
        }
    }

    static StartConditions of(JobSpec spec, Instant now) {
        return new StartConditions(
                        spec.awaited().stream()
                                .filter(on -> !on.type().equals(DependencySpec.CORRESPONDING))
                                .distinct()
                                .map(on -> new Condition(on, Status.UNASKED))
                                .toList(),
                        null)
                .from(spec.notBefore(), now);
    }

    boolean areOpen() {
        return conditions.isEmpty() && notBefore == null;
    }

    /** The conditions that this changes. */
    List<Condition> hear(Watch.Progress news) {
        Watch.Watcher watcher = news.watcher();
        return conditions.stream()
                .filter(known -> known.status() != Status.BROKEN
                        && known.watcher(watcher.address()).equals(watcher))
                .map(known -> new Condition(known.on(), known.at(news.stage(), watcher)))
                .filter(next -> !conditions.contains(next))
                .toList();
    }

    Stream<PendingMessage> pending(Address self) {
        return conditions.stream()
                .filter(known -> known.status() == Status.UNASKED)
                .map(known -> PendingMessage.untilDone(known.watcher(self).ask()));
    }

    /** For work that has ended before its turn. If one is lost, the place stays taken until the awaited job has news. */
    Decision unwatch(Address self) {
        return Decision.send(
                conditions.stream().map(known -> known.watcher(self).unwatch()).toArray(Mail[]::new));
    }

    Optional<String> whyBroken() {
        return conditions.stream()
                .filter(known -> known.status() == Status.BROKEN)
                .findFirst()
                .map(Condition::whyBroken);
    }

    @Nullable
    String reason() {
        if (conditions.isEmpty()) {
            return notBefore == null ? null : "it may not start before " + notBefore;
        }
        return "waiting for " + conditions.get(0).words()
                + (conditions.size() == 1 ? "" : ", and for " + (conditions.size() - 1) + " more");
    }

    StartConditions with(Condition next) {
        return new StartConditions(
                conditions.stream()
                        .map(known -> known.on().equals(next.on()) ? next : known)
                        .filter(known -> known.status() != Status.MET)
                        .toList(),
                notBefore);
    }

    StartConditions from(@Nullable Instant earliest, Instant now) {
        return new StartConditions(conditions, earliest != null && earliest.isAfter(now) ? earliest : null);
    }
}
