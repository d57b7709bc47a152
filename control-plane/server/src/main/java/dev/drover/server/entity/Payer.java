package dev.drover.server.entity;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/** Who is charged for a job or a VM. It travels with the work to the scheduler, the host's ledger and the totals of usage. */
public record Payer(@JsonValue String user) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Payer {}
}
