package dev.drover.server.policy.assignment;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Whom a policy is for: {@code default}, {@code host:NAME}, {@code label:KEY} or {@code label:KEY=VALUE}. */
public final class Targets {
    public static final String DEFAULT = "default";

    private static final Pattern NARROWER = Pattern.compile("host:(.*)|label:([^=]*)(?:=(.*))?");

    private Targets() {}

    public static String checked(String target) {
        Matcher parts = NARROWER.matcher(target);
        if (parts.matches()) {
            Stream.of(parts.group(1), parts.group(2), parts.group(3))
                    .filter(Objects::nonNull)
                    .forEach(part -> Checks.label("The name", part));
        } else if (!target.equals(DEFAULT)) {
            throw Refusal.invalid(
                            "'" + Checks.shortened(target) + "' is not a policy's target.",
                            "Use default, host:NAME, label:KEY or label:KEY=VALUE.")
                    .exception();
        }
        return target;
    }

    /** The targets that take in a host, the one that wins first. */
    static Stream<String> of(String host, NavigableMap<String, String> labels) {
        Stream<String> byLabel = labels.entrySet().stream()
                .flatMap(label ->
                        Stream.of("label:" + label.getKey() + "=" + label.getValue(), "label:" + label.getKey()));
        return Stream.of(Stream.of("host:" + host), byLabel, Stream.of(DEFAULT)).flatMap(targets -> targets);
    }
}
