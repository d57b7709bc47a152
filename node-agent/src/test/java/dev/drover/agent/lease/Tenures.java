package dev.drover.agent.lease;

import static dev.drover.agent.lease.LeaseHost.eventually;
import static dev.drover.agent.lease.LeaseHost.in;
import static dev.drover.protocol.api.lockspace.MembershipState.JOINED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.agent.lease.HeldLeases.State;
import dev.drover.protocol.api.lockspace.LeaseArea;
import dev.drover.protocol.api.lockspace.LeaseUse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who gets a lease, and when. */
abstract class Tenures {
    @TempDir
    Path dir;

    private Space space;
    private LeaseHost host;

    @BeforeEach
    void open() throws Exception {
        space = Space.format(dir, "ls");
        host = new LeaseHost(dir, "alpha");
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @Test
    void sharersOnOneHostKeepOthersOutUntilTheLastGoes() throws Exception {
        try (LeaseHost other = new LeaseHost(dir, "beta")) {
            other.leases.obey(space.join(1, 2));
            HeldLeases first = host.join(space, 1).hold(space.shared("a"));
            HeldLeases second = host.hold(space.shared("a"));
            other.standing(space, JOINED);
            HeldLeases local = host.take(space.exclusive("a"));
            assertThat(host.whyWaiting(host.attempt(3))).isEqualTo("Lease ls/a is held by job/1, job/2 on this host.");
            eventually(local::release);
            eventually(first::release);

            HeldLeases remote = other.take(space.exclusive("a"));
            assertThat(other.whyWaiting(other.attempt(1))).contains("ls/a", "alpha");
            eventually(second::release);

            in(State.HELD, remote);
        }
    }

    @Test
    void oneThatWaitsHoldsNoneOfItsLeases() throws Exception {
        try (LeaseHost other = new LeaseHost(dir, "beta")) {
            other.leases.obey(space.join(1, 2));
            HeldLeases onlyB = host.join(space, 1).hold(space.exclusive("b"));
            other.standing(space, JOINED);
            HeldLeases both = other.take(space.exclusive("b"), space.exclusive("a"));
            assertThat(other.whyWaiting(other.attempt(1))).contains("ls/b");

            eventually(host.hold(space.exclusive("a"))::release);
            eventually(onlyB::release);

            in(State.HELD, both);
        }
    }

    @Test
    void aLeaseThatChangedHandsOrIsDamagedIsRefused() throws Exception {
        List<LeaseUse> uses = List.of(space.exclusive("a"));
        HeldLeases source = host.join(space, 1).hold(space.exclusive("a"));
        Map<String, Long> versions = host.leases.versions(uses);
        eventually(source::release);
        eventually(in(State.HELD, host.leases.take("in-time", host.attempt(8), uses, versions, () -> {}))::release);

        assertThat(in(State.REFUSED, host.leases.take("late", host.attempt(9), uses, versions, () -> {}))
                        .trouble())
                .contains("changed hands");

        try (FileChannel file = FileChannel.open(space.file(), StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.allocate(8), space.exclusive("b").area().offsetBytes());
            file.force(true);
        }
        HeldLeases damaged = in(State.REFUSED, host.take(space.exclusive("b")));
        assertThat(damaged.trouble()).contains(space.file().toString());
        assertThat(damaged.hostFault()).isNull();
    }

    @Test
    void whatAnAgentWonAsItDiedIsReleasedByTheNext() throws Exception {
        host.join(space, 1).hold(space.exclusive("b"));
        LeaseArea a = space.exclusive("a").area();
        AtomicBoolean dead = new AtomicBoolean();
        host.fault = (area, written) -> {
            if (area.equals(a) && dead.get()) {
                throw new InterruptedException();
            }
            if (written == a.offsetBytes()) {
                // The ballot has been won, and all that is missing is the leader.
                dead.set(true);
                throw new InterruptedException();
            }
        };
        host.take(space.exclusive("a"));
        eventually(dead::get);
        host.leases.close();
        host.fault = LeaseHost.Fault.NONE;

        host.open();
        assertThat(host.leases.inherit("job-1", () -> {})).isPresent();
        host.leases.releaseUnclaimed();

        try (LeaseHost other = new LeaseHost(dir, "beta")) {
            other.join(space, 2).hold(space.exclusive("a"));
            assertThat(host.standing(space, JOINED).generation()).isEqualTo(1);
        }
    }
}
