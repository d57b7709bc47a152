package dev.drover.server.dispatch;

import static java.util.Objects.requireNonNull;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.account.AccountSpec;
import dev.drover.protocol.api.job.BatchSystem;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.JobSpecBuilder;
import dev.drover.protocol.api.job.Origin;
import dev.drover.protocol.api.job.QueueSpec;
import dev.drover.protocol.api.user.UserList;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives new or altered work its account and its defaults, or throws a refusal. */
public record Admission(SchedulingRules rules, Submitter who) {
    private static final long DEFAULT_MEMORY_A_CPU = 1L << 30;
    private static final long LEAST_DEFAULT_MEMORY = 256L << 20;

    public VmSpec of(VmSpec vm) {
        String account = account(vm.account());
        requireReservation(vm.reservation(), account);
        return VmSpecBuilder.builder(vm).account(account).build();
    }

    /**
     * An operator may move a job to a queue that is closed to its owner. What a job had before an alter it may keep, unless
     * its owner changes its size: it is then admitted like a new one.
     */
    public JobSpec of(JobSpec asked, @Nullable JobSpec before) {
        if (before == null || who.byOperator() || size(before).equals(size(asked))) {
            return admit(asked, before);
        }
        return admit(
                JobSpecBuilder.builder(asked)
                        .first(before.first() == null ? asked.first() : null)
                        .build(),
                null);
    }

    private static List<Object> size(JobSpec job) {
        return Arrays.asList(job.needs(), job.nodeCount(), job.tasks(), job.walltimeSeconds());
    }

    private JobSpec admit(JobSpec asked, @Nullable JobSpec before) {
        String account = before != null && Objects.equals(before.account(), asked.account())
                ? asked.account()
                : account(wantedAccount(asked));
        boolean sameAccount = before != null && Objects.equals(before.account(), account);
        if (!sameAccount || !Objects.equals(requireNonNull(before).reservation(), asked.reservation())) {
            requireReservation(asked.reservation(), account);
        }
        if (asked.first() != null && asked.first() && !who.byOperator() && (before == null || before.first() == null)) {
            throw forbidden("Only an operator can put a job first.", "Order your own jobs with priority.");
        }
        JobSpec spec = JobSpecBuilder.builder(asked).account(account).build();
        List<QueueSpec> queues =
                PlacementRequest.queuesOf(spec).all().stream().map(this::queue).toList();
        for (QueueSpec queue : queues) {
            if (before == null
                    || !(who.byOperator()
                            || (sameAccount
                                    && PlacementRequest.queuesOf(before).all().contains(queue.name())))) {
                requireOpen(queue, account);
            }
        }
        return withMemory(
                queues.size() == 1 ? queues.get(0).admit(spec) : queues.get(0).admit(spec, queues.get(1)));
    }

    /** Another system's file names an account whether or not this site has any. */
    private @Nullable String wantedAccount(JobSpec spec) {
        Origin origin = spec.origin();
        if (spec.account() != null
                || origin == null
                || origin.account() == null
                || rules.accounts().isEmpty()) {
            return spec.account();
        }
        // HTCondor names a group by its whole path, as in science.physics.
        String named = origin.account();
        return origin.system() == BatchSystem.HTCONDOR && !rules.accounts().containsKey(named)
                ? named.substring(named.lastIndexOf('.') + 1)
                : named;
    }

    private @Nullable String account(@Nullable String wanted) {
        if (wanted == null) {
            return rules.accounts().isEmpty()
                    ? null
                    : rules.tree()
                            .defaultOf(who)
                            .orElseThrow(() -> forbidden(
                                    who.user()
                                            + " is a member of no account, so there is nothing to charge the work to.",
                                    who.byOperator()
                                            ? "Give --account, or run drover account set ACCOUNT --add-members "
                                                    + who.user() + "."
                                            : "Ask an operator to add you to one."))
                            .name();
        }
        AccountSpec account = rules.accounts().get(wanted);
        Checks.require(
                account != null, "There is no account '" + Checks.shortened(wanted) + "'.", "See drover account list.");
        if (!who.byOperator() && !AccountTree.has(requireNonNull(account), who)) {
            throw forbidden(
                    who.user() + " is not a member of the account " + wanted + ".",
                    "See drover account list --user " + who.user() + ", or ask an operator.");
        }
        return wanted;
    }

    private void requireReservation(@Nullable String name, @Nullable String account) {
        if (name == null) {
            return;
        }
        Reservation reservation = rules.reservations().get(name);
        Checks.require(reservation != null, "There is no reservation '" + name + "'.", "See drover reservation list.");
        if (!who.byOperator()
                && !requireNonNull(reservation).isFor(who.user(), rules.tree().lineage(account))) {
            throw forbidden(
                    "The reservation " + name + " is not for " + who.user()
                            + (account == null ? "." : ", nor for the account " + account + "."),
                    "See drover reservation show " + name + ".");
        }
    }

    private QueueSpec queue(String name) {
        return Optional.ofNullable(rules.queues().get(name))
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.UNKNOWN_QUEUE,
                                "There is no queue '" + Checks.shortened(name) + "'.",
                                "See drover queue list.")
                        .exception());
    }

    private void requireOpen(QueueSpec queue, @Nullable String account) {
        List<String> users = queue.users();
        if (users != null
                && !who.isAmong(users)
                && rules.tree().lineage(account).stream()
                        .noneMatch(above -> users.contains(UserList.ACCOUNT + above.name()))) {
            throw forbidden(
                    "The queue " + queue.name() + " is not open to " + who.user()
                            + (account == null ? "." : ", nor to the account " + account + "."),
                    "See drover queue list, or ask an operator.");
        }
    }

    /** Only memory that is reserved can be counted against a quota. */
    private JobSpec withMemory(JobSpec spec) {
        Optional<Long> quota = Stream.concat(
                        Stream.ofNullable(rules.quota(who.user()).memoryBytes()),
                        rules.tree().lineage(spec.account()).stream()
                                .flatMap(account ->
                                        Stream.ofNullable(account.most().memoryBytes())))
                .min(Long::compare);
        if (quota.isEmpty() || spec.memoryBytes() != null) {
            return spec;
        }
        long usual = Math.max(LEAST_DEFAULT_MEMORY, spec.needs().cpus().millis() * DEFAULT_MEMORY_A_CPU / 1000);
        return spec.reserving(Math.max(
                1,
                Math.min(
                        usual,
                        quota.get()
                                / (spec.tasks() == null
                                        ? spec.nodeCount()
                                        : spec.tasks().count()))));
    }

    private static RefusedException forbidden(String cause, String remedy) {
        return new Refusal(Refusal.Code.FORBIDDEN, cause, remedy).exception();
    }
}
