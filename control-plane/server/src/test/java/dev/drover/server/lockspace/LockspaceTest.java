package dev.drover.server.lockspace;

import static dev.drover.server.Given.NOON;
import static dev.drover.server.Given.after;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.agent.LockspaceNews;
import dev.drover.protocol.api.lockspace.DiskHost;
import dev.drover.protocol.api.lockspace.Geometry;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LockspaceSpec;
import dev.drover.server.Given;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Address;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.Mail;
import dev.drover.server.entity.State;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LockspaceTest {
    private static final long MIB = 1 << 20;
    private static final Command CREATE = create("/san/ids");
    private static final Command LEASE = lease("db", null);
    private static final State PREPARING = after(new Absent(), CREATE);
    private static final State READY = after(PREPARING, prepared("h", 1, null));

    private static Command create(String path) {
        return new LockspaceCommand.Create(
                new LockspaceSpec("san", path, null, null, true, null, null, null, null, false), "h");
    }

    private static Command lease(String name, Long offset) {
        return new LockspaceCommand.AddLease(
                name, offset == null ? null : new LeaseArea("/san/ids", offset), false, "h", null);
    }

    private static Command prepared(String host, long request, String failure) {
        return new LockspaceCommand.Prepared(
                host, new LockspaceNews.Prepared("san", request, failure, new Geometry(512, MIB, 4), 7, List.of(2)));
    }

    private static Command enrol(String host, Integer id) {
        return new LockspaceCommand.Enrol(host, id);
    }

    @Test
    void everyStateAnswersEveryCommand() {
        Map<String, Command> commands = Map.ofEntries(
                entry("create", CREATE),
                entry("namesake", create("/other")),
                entry("done", prepared("h", 1, null)),
                entry("refused", prepared("h", 1, "in use")),
                entry("stranger", prepared("x", 1, null)),
                entry("lease", LEASE),
                entry("leaseDone", prepared("h", 2, null)),
                entry("enrol", enrol("h", null)),
                entry("users", new LockspaceCommand.SetLeaseUsers("none", List.of("ann"))),
                entry("dropLease", new LockspaceCommand.DeleteLease("none")),
                entry("fencing", new LockspaceCommand.SetFencing(true)),
                entry("delete", new LockspaceCommand.Delete()),
                entry("scanned", new LockspaceCommand.Scanned("h", List.of())));
        Given.covers(commands, Set.of(), LockspaceCommand.class);
        Given.table(
                Map.of(
                        "preparing",
                        PREPARING,
                        "ready",
                        READY,
                        "adding",
                        after(READY, LEASE),
                        "gone",
                        Given.atAlarm(PREPARING)),
                commands,
                """
                -         preparing ready adding gone
                create    .         .     .      preparing
                namesake  no        no    no     preparing
                done      ready     .     .      .
                refused   gone      .     .      .
                stranger  .         .     .      .
                lease     no        =     .      no
                leaseDone .         .     =      .
                enrol     no        =     =      no
                fencing   no        =     =      no
                scanned   .         .     .      .
                users     no        .     .      no
                dropLease no        .     .      no
                delete    no        gone   no     no
                """);
    }

    @Test
    void aLeaseTakesTheNextAreaThatNoOtherHasOrIsGetting() {
        Lockspace lockspace = (Lockspace) after(
                READY,
                lease("a", 2 * MIB),
                lease("b", null),
                lease("bad", null),
                prepared("h", 4, "in use"),
                lease("c", null));
        assertThat(Stream.of("a", "b", "c")
                        .map(name ->
                                lockspace.leases().byName().get(name).area().offsetBytes() / MIB))
                .containsExactly(2L, 1L, 4L);
        assertThat(lockspace.decide(lease("d", 0L), NOON).refusal().cause()).contains("is taken");
        assertThat(lockspace.leases().names()).as("before any is formatted").isEmpty();
    }

    @Test
    void hostIdsAreGivenFromOnePastThoseThatSanlockHadUnlessOneIsAskedFor() {
        Lockspace lockspace =
                (Lockspace) after(READY, enrol("a", null), enrol("b", null), enrol("moved", 2), enrol("c", null));
        assertThat(lockspace.hostIds()).isEqualTo(Map.of("a", 1, "b", 3, "moved", 2, "c", 4));
        assertThat(Stream.of(enrol("d", null), enrol("d", 3), enrol("d", 5), enrol("a", 2))
                        .map(command -> lockspace.decide(command, NOON).refusal()))
                .doesNotContainNull();
        assertThat(lockspace.join("b").terms())
                .isEqualTo(new HostLockspace.Terms(new LeaseArea("/san/ids", 0), 3, 7, 60));
        assertThat(lockspace
                        .decide(new LockspaceCommand.Scanned("a", List.of(new DiskHost(3, "b", 9, "dead"))), NOON)
                        .mail())
                .containsExactly(new Mail(Address.membership("b", "san"), new MembershipCommand.SeenDead(9, false)));
        assertThat(lockspace
                        .decide(
                                new LockspaceCommand.Scanned("stranger", List.of(new DiskHost(3, "b", 9, "dead"))),
                                NOON)
                        .mail())
                .isEmpty();
    }
}
