package dev.drover.server.notice;

import dev.drover.protocol.HostFacts;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.Notices;
import dev.drover.protocol.api.job.JobState;
import dev.drover.protocol.api.vm.VmState;
import dev.drover.server.entity.State;
import dev.drover.server.host.Health;
import dev.drover.server.host.Host;
import dev.drover.server.job.Job;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobId;
import dev.drover.server.job.JobOrArray;
import dev.drover.server.vm.Vm;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which changes are worth a notice. They follow from the states before and after an event, whatever the event is. */
final class NoticeRules {
    static final String BEGIN = "begin";
    static final String END = "end";
    static final String FAIL = "fail";
    static final String REQUEUE = "requeue";

    /** A host is set aside at this fault in a row. Each later one only prolongs that. */
    private static final int FIRST_FAULT_THAT_SETS_ASIDE = 3;

    private NoticeRules() {}

    /** What the owner asked for, and every failure of a VM or a host. */
    static List<String> events(State before, State after) {
        if (before instanceof Host was && after instanceof Host host) {
            return !host.service().isRemoved() && hasFailed(was, host) ? List.of(FAIL) : List.of();
        } else if (before instanceof Vm was && after instanceof Vm vm) {
            return Stream.ofNullable(ofVm(was, vm))
                    .filter(event -> isForOperators(vm, event) || isAsked(vm, event))
                    .toList();
        } else if (before instanceof JobOrArray was && after instanceof JobOrArray job && asked(job) != null) {
            return ofJob(Standing.of(was), Standing.of(job)).stream()
                    .filter(event -> isAsked(job, event))
                    .toList();
        }
        return List.of();
    }

    /** An array speaks for its members. */
    static @Nullable Notices asked(State state) {
        Notices asked = state instanceof JobOrArray work
                ? work.spec().notices()
                : state instanceof Vm vm ? vm.spec().notices() : null;
        if (asked == null || (state instanceof Job job && JobId.parse(job.id()).index() != null)) {
            return null;
        }
        try {
            asked.check();
            return asked;
        } catch (RefusedException e) {
            // Work that a host reports after a rewind has not passed through the API, and must not jam the catalog.
            return null;
        }
    }

    static boolean isAsked(State state, String event) {
        Notices asked = asked(state);
        return asked != null
                && (asked.events().contains(event)
                        || (event.equals(FAIL) && asked.events().contains(END)));
    }

    static boolean isForOperators(State state, String event) {
        return event.equals(FAIL) && !(state instanceof JobOrArray);
    }

    private record Standing(JobState state, @Nullable Instant startedAt) {
        static Standing of(JobOrArray work) {
            if (work instanceof Job job) {
                return new Standing(job.state(), job.startedAt());
            }
            JobArray array = (JobArray) work;
            return new Standing(array.state(), array.startedAt());
        }

        boolean waits() {
            return state == JobState.QUEUED || state == JobState.HELD;
        }
    }

    private static List<String> ofJob(Standing before, Standing after) {
        List<String> events = new ArrayList<>();
        boolean wasOver = before.state().isFinal();
        if (wasOver ? !after.state().isFinal() : before.startedAt() != null && !before.waits() && after.waits()) {
            events.add(REQUEUE);
        }
        // An array that is run again may keep the time of its first start.
        if ((after.startedAt() != null && !after.startedAt().equals(before.startedAt()))
                || (after.state() == JobState.RUNNING && (wasOver || before.waits()))) {
            events.add(BEGIN);
        }
        if (!wasOver && after.state().isFinal()) {
            events.add(after.state() == JobState.FAILED ? FAIL : END);
        }
        return events;
    }

    private static @Nullable String ofVm(Vm before, Vm after) {
        VmState phase = after.life().phase();
        if (phase != before.life().phase() && (phase == VmState.RUNNING || phase == VmState.FAILED)) {
            return phase == VmState.RUNNING ? BEGIN : FAIL;
        }
        return before.current() != null && after.current() == null ? END : null;
    }

    private static boolean hasFailed(Host before, Host after) {
        return (after.liveness().isSilent() && !before.liveness().isSilent())
                || (failsItsCheck(after) && !failsItsCheck(before))
                || (after.facts().hypervisorFault() != null && before.facts().hypervisorFault() == null)
                || after.health().streaks().keySet().stream()
                        .anyMatch(kind -> isFirstSetAside(after, kind) && !isFirstSetAside(before, kind));
    }

    private static boolean failsItsCheck(Host host) {
        return host.facts().healthFault() != null
                && !HostFacts.NOT_YET_CHECKED.equals(host.facts().healthFault());
    }

    private static boolean isFirstSetAside(Host host, Workload.Kind kind) {
        Health.Streak streak = host.health().streaks().get(kind);
        return streak != null && streak.asideUntil() != null && streak.faults() == FIRST_FAULT_THAT_SETS_ASIDE;
    }
}
