package dev.drover.server.job;

/**
 * Whether an array's members that have not been placed may go before the scheduler.
 *
 * @param ticket theirs, which rises whenever what the scheduler was told of them is void
 */
public record ArrayAdmission(boolean held, int ticket, StartConditions gates) {
    boolean isOpen() {
        return !held && gates.areOpen();
    }

    ArrayAdmission renewed(boolean hold) {
        return new ArrayAdmission(hold, ticket + 1, gates);
    }

    ArrayAdmission with(StartConditions next) {
        return new ArrayAdmission(held, ticket, next);
    }
}
