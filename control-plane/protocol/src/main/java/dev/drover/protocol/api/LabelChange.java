package dev.drover.protocol.api;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Labels to give a host, and the keys of labels to take from it. */
public record LabelChange(
        @Nullable Map<String, String> set, @Nullable List<String> remove) {}
