package dev.drover.server.job;

/**
 * Whether an array's members that have not been placed may go before the scheduler.
 *
 * @param ticket theirs, which rises whenever what the scheduler was told of them is void
 */
public record Sluice(boolean held, int ticket, Gates gates) {
    boolean isOpen() {
        return !held && gates.areOpen();
    }

    Sluice renewed(boolean hold) {
        return new Sluice(hold, ticket + 1, gates);
    }

    Sluice with(Gates next) {
        return new Sluice(held, ticket, next);
    }
}
