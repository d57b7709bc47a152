package dev.drover.agent.lease;

import dev.drover.agent.job.LeasedJobs;
import dev.drover.agent.vm.LeasedVms;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** These mostly wait out the protocol's timeouts, so they all run side by side, and beside no other test. */
class LeasesTest {
    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class OfMembership extends Memberships {}

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class OfTenure extends Tenures {}

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class OfFencing extends Fencing {}

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class OfJobs extends LeasedJobs {}

    @Nested
    @Execution(ExecutionMode.CONCURRENT)
    class OfVms extends LeasedVms {}
}
