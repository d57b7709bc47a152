package dev.drover.server.job;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * Whether an array's members that have not been placed may go before the scheduler.
 *
 * @param ticket theirs, which rises whenever what the scheduler was told of them is void
 */
public record ArrayAdmission(
        boolean held, int ticket, @JsonProperty("gates") StartConditions startConditions) {
    boolean isOpen() {
        return !held && startConditions.areOpen();
    }

    ArrayAdmission renewed(boolean hold) {
        return new ArrayAdmission(hold, ticket + 1, startConditions);
    }

    ArrayAdmission with(StartConditions next) {
        return new ArrayAdmission(held, ticket, next);
    }
}
