package dev.drover.server.doctor;

import dev.drover.persistence.catalog.DamagedActors;
import dev.drover.protocol.Finding;
import java.util.List;
import java.util.stream.Stream;

/** Names the actors that were set aside. */
public final class DamageChecks {
    public static final int MOST_NAMED = 20;

    private DamageChecks() {}

    public static List<Finding> of(DamagedActors.Some damaged) {
        Finding.Check journal = new Finding.Check("cluster", "journal");
        String remedy =
                "All else goes on without it. To repair or remove it, see 'A damaged record' in docs/recovery.md.";
        Stream<Finding> named = damaged.first().stream()
                .map(one -> journal.fault(one.actor() + " is damaged, and was set aside: " + one.why(), remedy));
        long more = damaged.count() - damaged.first().size();
        return Stream.concat(
                        named,
                        more > 0
                                ? Stream.of(journal.fault(more + " more are in the table 'damaged'.", remedy))
                                : Stream.empty())
                .toList();
    }
}
