package dev.drover.protocol.api.account;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.UserList;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What work is charged to. An account's limits and its budget cover all the accounts below it too.
 *
 * @param share its weight in the fair share among its parent's accounts and members; 1 by default
 * @param members users, and Unix groups as {@code @NAME}
 * @param defaultFor the users whose work goes to it unless that names another. They are members too
 * @param budgetHours CPU hours, with memory and GPUs weighed as the settings say. Work starts only while some are left
 * @param budgetPeriod {@code month} or {@code year}, in UTC, if the budget starts afresh with each
 */
@RecordBuilder
public record AccountSpec(
        String name,
        @Nullable String parent,
        @Nullable Integer share,
        @Nullable List<String> members,
        @Nullable List<String> defaultFor,
        @Nullable AccountLimits limits,
        @Nullable Double budgetHours,
        @Nullable String budgetPeriod) {
    /** What its jobs and VMs may have at once. */
    public record AccountLimits(
            @Nullable Cpus cpus,
            @Nullable Long memoryBytes,
            @Nullable Integer gpus,
            @Nullable Integer vms,
            @Nullable Integer jobs) {
        private static final AccountLimits NONE = new AccountLimits(null, null, null, null, null);
    }

    public AccountSpec checked() {
        Checks.require(name != null, "name is missing.", "Give the account one.");
        Checks.label("name", name);
        Checks.require(
                !name.equals("root"),
                "root is Slurm's name for the top of the tree, which is no account.",
                "Choose another name.");
        Checks.optionalLabel("parent", parent);
        Checks.range("share", share, 1, 1_000_000);
        Checks.texts("members", members);
        listed().forEach(UserList::checkUserOrGroup);
        Checks.texts("defaultFor", defaultFor);
        defaults().forEach(UserList::checkUser);
        Checks.cpus(most().cpus());
        Checks.range("limits.memoryBytes", most().memoryBytes(), 1, Long.MAX_VALUE / 4);
        Checks.range("limits.gpus", most().gpus(), 0, Integer.MAX_VALUE);
        Checks.range("limits.vms", most().vms(), 0, Integer.MAX_VALUE);
        Checks.range("limits.jobs", most().jobs(), 0, Integer.MAX_VALUE);
        Checks.require(
                budgetHours == null || (budgetHours >= 0 && budgetHours <= 1e12),
                "budgetHours is out of range.",
                "Give a number of hours from 0 up.");
        Checks.oneOf("budgetPeriod", budgetPeriod, "month", "year");
        return this;
    }

    public List<String> listed() {
        return requireNonNullElse(members, List.of());
    }

    public List<String> defaults() {
        return requireNonNullElse(defaultFor, List.of());
    }

    public AccountLimits most() {
        return requireNonNullElse(limits, AccountLimits.NONE);
    }

    public int weight() {
        return requireNonNullElse(share, 1);
    }
}
