package dev.drover.cli.slurmtools;

import static java.util.Objects.requireNonNullElse;

import dev.drover.cli.client.Client;
import dev.drover.cli.client.Document;
import dev.drover.cli.client.Request;
import dev.drover.protocol.HostList;
import dev.drover.protocol.Resources;
import dev.drover.protocol.api.host.HostAd;
import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A host in Slurm's words, as it was last heard of. */
record SlurmNode(Document host) {
    /** In the order in which sinfo lists them. */
    enum State {
        DRAINING("drng", "draining"),
        DRAINED("drain", "drained"),
        MIXED("mix", "mixed"),
        ALLOCATED("alloc", "allocated"),
        IDLE("idle", "idle"),
        DOWN("down", "down");

        final String brief;
        final String whole;

        State(String brief, String whole) {
            this.brief = brief;
            this.whole = whole;
        }
    }

    static List<SlurmNode> all(Client client) {
        return client.list(Request.get("hosts")).stream()
                .map(SlurmNode::new)
                .sorted(Comparator.comparing(SlurmNode::name, HostList.ORDER))
                .toList();
    }

    String name() {
        return host.text("name");
    }

    long total(String resource) {
        return host.object("capacity").number(resource);
    }

    long used(String resource) {
        return Math.min(
                total(resource), (long) Math.ceil(host.object("allocated").real(resource)));
    }

    /** It takes no new job. */
    boolean isClosed() {
        return host.is("draining")
                || host.is("ownerPresent")
                || host.list("failing", String.class).contains("job");
    }

    State state() {
        if (host.text("state").equals("down")) {
            return State.DOWN;
        } else if (isClosed()) {
            return used("cpus") > 0 ? State.DRAINING : State.DRAINED;
        }
        return load();
    }

    State load() {
        return used("cpus") == 0 ? State.IDLE : used("cpus") < total("cpus") ? State.MIXED : State.ALLOCATED;
    }

    /** A star if it does not answer, and a tilde if it is asleep. */
    String mark() {
        return switch (host.text("state")) {
            case "up" -> "";
            case "asleep" -> "~";

            default -> "*";
        };
    }

    boolean isUsable() {
        return !isClosed() && !mark().equals("*");
    }

    String reason() {
        return isUsable()
                ? "none"
                : host.has("note")
                        ? host.text("note")
                        : requireNonNullElse(
                                host.find("reason"), host.is("ownerPresent") ? "its owner is using it" : "none");
    }

    /** The labels that {@code --constraint} can name. */
    String features() {
        Document labels = host.object("labels");
        return Spelling.orNull(labels.fields().keySet().stream()
                .filter(key -> labels.text(key).equals("true"))
                .collect(Collectors.joining(",")));
    }

    String gres(String capacityOrAllocated) {
        return total("gpus") == 0
                ? Spelling.NULL
                : Spelling.gpus("", host.object(capacityOrAllocated).resources());
    }

    String cpuLoad() {
        return host.has("totalLoad") ? String.format(Locale.ROOT, "%.2f", host.real("totalLoad")) : "N/A";
    }

    boolean meets(Expression requirements) {
        Document labels = host.object("labels");
        Resources capacity = host.object("capacity").resources();
        Ad.Builder ad = Ad.builder();
        HostAd.of(
                        name(),
                        labels.fields().keySet().stream().collect(Collectors.toMap(key -> key, labels::text)),
                        host.find("accelerator"),
                        capacity,
                        capacity)
                .forEach(ad::put);
        Value met = requirements.evaluate(Ad.builder().build(), ad.build(), Instant.EPOCH);
        return met instanceof Value.Numeric number && number.asDouble() != 0;
    }
}
