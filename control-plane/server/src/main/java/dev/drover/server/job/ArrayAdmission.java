package dev.drover.server.job;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Whether an array's members that have not been placed may go before the scheduler.
 *
 * @param ticket theirs, which rises whenever what the scheduler was told of them is void
 */
public record ArrayAdmission(
        boolean held,
        int ticket,
        @JsonProperty("gates") StartConditions startConditions,
        @Nullable MemberConditions memberConditions) {
    MemberConditions ofMembers() {
        return requireNonNullElse(memberConditions, MemberConditions.NONE);
    }

    ArrayAdmission with(MemberConditions next) {
        return new ArrayAdmission(
                held, ticket, startConditions, next.conditions().isEmpty() ? null : next);
    }

    boolean isOpen() {
        return !held && startConditions.areOpen();
    }

    ArrayAdmission renewed(boolean hold) {
        return new ArrayAdmission(hold, ticket + 1, startConditions, memberConditions);
    }

    ArrayAdmission with(StartConditions next) {
        return new ArrayAdmission(held, ticket, next, memberConditions);
    }
}
