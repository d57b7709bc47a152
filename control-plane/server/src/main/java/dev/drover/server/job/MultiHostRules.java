package dev.drover.server.job;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.HostList;
import dev.drover.protocol.agent.Order;
import dev.drover.protocol.agent.Report;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobState;
import dev.drover.server.dispatch.Directive;
import dev.drover.server.dispatch.Launch;
import dev.drover.server.dispatch.Placement;
import dev.drover.server.dispatch.PlacementRequest;
import dev.drover.server.dispatch.WorkloadCommand;
import dev.drover.server.entity.Deadlines;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Event;
import dev.drover.server.entity.PendingMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules for a job's slots on its hosts other than the first. It starts on all of them or on none, and to lose one ends it on all. */
record MultiHostRules(Job job, Instant now) {
    private static final Duration LONGEST_GATHERING = Duration.ofSeconds(20);

    /** Empty for news that is of none of them. */
    Optional<Decision> hear(WorkloadCommand news) {
        OtherHosts otherHosts = job.otherHosts();
        Optional<Decision> known = otherHosts.leftovers().stream()
                .filter(left -> left.isConcernedBy(news))
                .findFirst()
                .map(left -> ofLeftover(news, left))
                .or(() -> otherHosts.slots().stream()
                        .filter(otherHost -> otherHost.placement().isConcernedBy(news))
                        .findFirst()
                        .map(otherHost -> ofOtherHost(news, otherHost)));
        if (known.isPresent() || !(news instanceof WorkloadCommand.Offer offer) || !job.wants(offer.grant())) {
            return known;
        }
        PlacementRequest share = offer.grant().shape();
        int tasks = otherHosts.tasks() + share.tasksHere();
        if (otherHosts.on(offer.grant().host()).isPresent()
                || !share.canGoOnFrom(tasks, otherHosts.slots().size() + 1)) {
            return Optional.of(Decision.send(offer.grant().giveBack()));
        } else if (tasks == share.taskCount() && otherHosts.slots().isEmpty()) {
            return Optional.empty();
        }
        Event gathered = new JobEvent.Gathered(
                Placement.after(job.placement(), offer.grant()),
                requireNonNullElse(otherHosts.gatherBy(), now.plus(LONGEST_GATHERING)),
                now);
        return Optional.of(Decision.record(gathered)
                .and(tasks < share.taskCount() ? Decision.NOTHING : placeOnAll(job.evolve(gathered), offer)));
    }

    /** The script runs on the first host by name, as it does in the systems that the job may be written for. */
    private Decision placeOnAll(Job gathered, WorkloadCommand.Offer last) {
        List<Placement> all = gathered.otherHosts().slots().stream()
                .map(OtherHosts.OtherHost::placement)
                .sorted(Comparator.comparing(Placement::host, HostList.ORDER))
                .toList();
        Event placed = new JobEvent.Placed(
                all.get(0), now, all.stream().map(Placement::share).toList());
        return Decision.record(placed)
                .andSend(job.ticket().withdraw())
                .and(gathered.evolve(placed).hear(last, now));
    }

    private Decision ofOtherHost(WorkloadCommand news, OtherHosts.OtherHost otherHost) {
        Placement placement = otherHost.placement();
        if (job.current() == null) {
            return news instanceof WorkloadCommand.HostLost ? giveUpGathering() : Decision.NOTHING;
        } else if (news instanceof WorkloadCommand.Offer offer) {
            return directed(otherHost, offer.directive());
        } else if (news instanceof WorkloadCommand.HostLost lost) {
            return halt(StopReason.Kind.LOST, "one of its hosts, " + placement.host() + ", is lost")
                    // Until every other host holds its slot, the program has not been started anywhere.
                    .and(job.otherHosts().isReady() ? ofLeftover(lost, placement) : clear(placement, null));
        }
        Report.JobReport report = (Report.JobReport) ((WorkloadCommand.Reported) news).report();
        Report.JobEnd end = report.end();
        if (end == null) {
            OtherHosts.OtherHost seen = new OtherHosts.OtherHost(
                    placement,
                    true,
                    otherHost.directive(),
                    otherHost.started() ? otherHost.stepContact() : report.stepContact(),
                    Boolean.TRUE.equals(report.suspended()) ? true : null);
            return seen.equals(otherHost) || report.startedAt() == null
                    ? Decision.NOTHING
                    : Decision.record(new JobEvent.OtherHostChanged(seen, now));
        }
        boolean hostsFault =
                end.isInterrupted() || end.hostFault() != null || FailedStart.whyTryAgain(job, end) != null;
        return FailedStart.heard(job, placement.host(), end, now)
                .and(halt(
                        hostsFault ? StopReason.Kind.LOST : StopReason.Kind.FAILED,
                        "on " + placement.host() + ": "
                                + requireNonNullElse(end.failure(), "what held its slot was killed")))
                .and(ofLeftover(news, placement));
    }

    /** A suspension is of that host's part alone. An eviction is of the whole job. */
    private Decision directed(OtherHosts.OtherHost otherHost, Directive told) {
        if (told.evicts()) {
            return job.state() == JobState.STOPPING
                    ? Decision.NOTHING
                    : Decision.record(new JobEvent.Preempted(
                            job.directive().next(Directive.Action.EVICT, told.graceSeconds(), told.why()), now));
        }
        return told.serial() <= otherHost.directive().serial()
                ? Decision.NOTHING
                : Decision.record(new JobEvent.OtherHostChanged(
                        new OtherHosts.OtherHost(
                                otherHost.placement(),
                                otherHost.started(),
                                told,
                                otherHost.stepContact(),
                                otherHost.suspended()),
                        now));
    }

    private Decision ofLeftover(WorkloadCommand news, Placement placement) {
        Report.JobEnd end =
                news instanceof WorkloadCommand.Reported reported ? ((Report.JobReport) reported.report()).end() : null;
        if (end == null
                && !(news instanceof WorkloadCommand.HostLost lost && (lost.off() || !job.mustOutwaitSilence()))) {
            return Decision.NOTHING;
        }
        return clear(placement, end);
    }

    private Decision clear(Placement placement, Report.@Nullable JobEnd end) {
        return Decision.record(new JobEvent.OtherHostCleared(placement, end == null ? null : end.usage(), now))
                .and(placement.close(end == null || end.hostFault() == null ? null : new Launch(end.hostFault())));
    }

    private Decision halt(StopReason.Kind kind, String why) {
        return job.state() == JobState.STOPPING
                ? Decision.NOTHING
                : Decision.record(new JobEvent.Halted(new StopReason(kind, why), now));
    }

    Decision atAlarm() {
        return Deadlines.hasPassed(job.otherHosts().gatherBy(), now) ? giveUpGathering() : Decision.NOTHING;
    }

    private Decision giveUpGathering() {
        return Decision.record(new JobEvent.Reticketed(now))
                .andSend(job.ticket().withdraw());
    }

    static Stream<PendingMessage> pending(Job job) {
        Stream<PendingMessage> ending = job.otherHosts().leftovers().stream()
                .map(left -> PendingMessage.untilDone(left.order(attempt -> new Order.Stop(attempt, 0))));
        if (job.current() == null
                || job.state() == JobState.STOPPING
                || job.otherHosts().slots().isEmpty()) {
            return ending;
        }
        JobSpec keeper = job.spec().keeper();
        List<String> hosts = job.hosts();
        return Stream.concat(
                ending,
                job.otherHosts().slots().stream()
                        .map(otherHost -> otherHost.started()
                                ? job.adjusted()
                                        .orderWhileRunning(
                                                otherHost.placement(),
                                                otherHost.directive(),
                                                otherHost.suspended() != null)
                                : PendingMessage.untilDone(otherHost
                                        .placement()
                                        .order(attempt -> new Order.StartJob(
                                                attempt,
                                                job.owner(),
                                                keeper.on(
                                                        otherHost
                                                                .placement()
                                                                .grant()
                                                                .shape()
                                                                .needs(),
                                                        hosts.size()),
                                                hosts,
                                                null,
                                                job.shares(),
                                                null,
                                                true)))));
    }
}
