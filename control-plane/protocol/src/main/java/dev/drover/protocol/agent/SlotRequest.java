package dev.drover.protocol.agent;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.protocol.api.job.SessionInput;
import dev.drover.protocol.api.job.SessionSpec;
import java.time.Duration;

/** What a user asks of the processes in a running job's slot. None of it is journalled, and all but a signal may be repeated. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = SlotRequest.Signal.class, name = "signal"),
    @JsonSubTypes.Type(value = SlotRequest.Start.class, name = "start"),
    @JsonSubTypes.Type(value = SlotRequest.Write.class, name = "write"),
    @JsonSubTypes.Type(value = SlotRequest.Read.class, name = "read"),
    @JsonSubTypes.Type(value = SlotRequest.Close.class, name = "close")
})
public sealed interface SlotRequest {
    /** The agent answers within this long, even if the job is frozen. */
    Duration LONGEST_WAIT = Duration.ofSeconds(15);

    /** For those of its processes that {@code whom} names. The first of a {@code keeper} only holds the slot, and is spared. */
    record Signal(int number, boolean keeper, String whom) implements SlotRequest {}

    record Start(SessionSpec spec) implements SlotRequest {}

    record Write(String session, SessionInput input) implements SlotRequest {}

    /** Waits for output at these offsets, and lets the session forget all before them. */
    record Read(String session, long stdoutOffset, long stderrOffset) implements SlotRequest {}

    /** Ends the session, and hangs up on its command if that still runs. */
    record Close(String session) implements SlotRequest {}
}
