package dev.drover.server.runtime;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.drover.server.entity.Command;

/** A user's command. The events that it leads to record who gave it. */
public record Signed(
        @JsonTypeInfo(use = JsonTypeInfo.Id.NAME) Command command, String by) implements Command {}
