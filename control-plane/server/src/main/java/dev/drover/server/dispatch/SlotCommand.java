package dev.drover.server.dispatch;

import dev.drover.server.entity.Command;

public sealed interface SlotCommand extends Command {

    /** From the host, repeated for as long as its ledger holds the grant. */
    record Claim(Grant grant) implements SlotCommand {}

    /** From the workload. */
    record Release(long claim) implements SlotCommand {}
}
