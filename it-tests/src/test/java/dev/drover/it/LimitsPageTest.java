package dev.drover.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds docs/limits.md to the constants of the server and the protocol. */
class LimitsPageTest {
    private static final String CONSTANTS = """
    A JSON body | protocol.api.request.RequestReader.MOST_BYTES
    An idempotency key | server.api.read.Workloads.LONGEST_KEY
    A page | server.api.http.Call.HIGHEST_LIMIT server.api.http.Call.DEFAULT_LIMIT persistence.catalog.Catalog.MOST_BYTES
    A report of usage | server.api.scheduler.UsageRoutes.MOST_ROWS
    Creates in flight | server.api.http.Router.MOST_CREATES
    Long answers | server.api.http.Connections.MOST_ANSWER_BYTES
    Their expressions | server.scheduler.Demands.MOST_EXPRESSION_CHARACTERS
    Queries that wait | persistence.Database.MOST_WAITING
    The name of a job | protocol.api.Checks.LONGEST_NAME
    The name of a lockspace | protocol.api.lockspace.LeaseName.LONGEST
    A note on a token | protocol.api.user.TokenSpec.LONGEST_NOTE
    `requirements` | protocol.api.Checks.LONGEST_EXPRESSION
    Dependencies | protocol.api.job.JobSpec.MOST_DEPENDENCIES
    Jobs that wait for one | server.job.Watchers.MOST
    Launches | server.job.EarlierAttempts.MOST_FAILED_LAUNCHES
    An array | protocol.api.job.ArrayIndices.MOST_MEMBERS protocol.api.job.ArrayIndices.HIGHEST_INDEX
    An array's spec | protocol.api.request.RequestReader.MOST_ARRAY_BYTES
    Members held | server.job.ArrayRequests.MOST_APART
    Jobs and VMs that wait | server.scheduler.Planner.MOST_WAITING server.job.JobArray.LOOKAHEAD
    Queues | server.scheduler.SchedulingSettings.MOST_QUEUES server.scheduler.SchedulingSettings.MOST_USERS_LISTED
    Queues | server.scheduler.SchedulingSettings.MOST_QUOTAS
    Blocked shapes | server.scheduler.Pass.DEPTH server.scheduler.PlannedStarts.MOST
    Unread bytes | protocol.api.job.SessionInput.MOST_BYTES
    A job's inputs | protocol.api.job.Transfer.MOST_BYTES
    Entries that name | protocol.api.job.Transfer.MOST_FILES
    All that is kept | server.api.job.ParcelStreams.MOST_BYTES_A_USER
    A VM's spec | protocol.api.vm.VmSpec.MOST_BYTES
    A VM's devices | protocol.api.vm.VmSpec.MOST_DISKS protocol.api.vm.VmSpec.MOST_NICS
    Snapshots | server.vm.OperationRequests.MOST_SNAPSHOTS
    Restarts | server.vm.Lifecycle.MOST_RESTARTS_IN_A_ROW
    One write to a console | protocol.api.vm.ConsoleInput.MOST_BYTES
    An image | server.quota.ServerDisk.LEAST_FLOOR server.quota.ServerDisk.MOST_FLOOR
    Images and saved disks | server.quota.Budgets.IMAGE_BYTES
    Unfinished jobs | server.quota.Budgets.UNFINISHED
    A network | protocol.api.network.NetworkSpec.MOST_ADDRESSES protocol.api.network.NetworkSpec.MOST_NAME_SERVERS
    Slots | server.host.Ledger.MOST_SLOTS
    Labels | server.host.Ownership.MOST_LABELS
    Hosts for each | protocol.agent.Pace.HOSTS_A_CORE
    One setting | server.policy.PolicyReader.LONGEST_EXPRESSION
    All policies | server.policy.assignment.Policies.MOST_CHARACTERS
    Leases of one lockspace | server.lockspace.Leases.MOST
    Leases of one job | protocol.api.lockspace.LeaseUse.MOST
    Tokens | server.auth.Users.MOST_TOKENS_EACH
    Open login links | server.auth.Logins.MOST_EACH server.auth.Logins.MOST_OPEN
    Open invitations | server.auth.HostEnrolment.MOST_OPEN_INVITATIONS
    One invitation | protocol.api.host.InvitationSpec.MOST_HOSTS protocol.api.host.InvitationSpec.MOST_SERVERS
    An expression | protocol.classad.Limits.LENGTH protocol.classad.Limits.NESTING
    An evaluation | protocol.classad.Limits.STEPS protocol.classad.Limits.DEPTH
    A string | protocol.classad.Limits.VALUE_SIZE protocol.classad.Limits.VALUE_NESTING
    A pattern | protocol.classad.Limits.PATTERN_SIZE protocol.classad.Limits.PATTERN_NESTING
    A pattern | protocol.classad.Limits.PATTERN_REPEAT
    """;
    private static final Pattern AMOUNT = Pattern.compile("(\\d[\\d,]*)(?: ([KMG])iB)?");

    @Test
    void eachRowGivesItsConstants() throws IOException, ReflectiveOperationException {
        List<String> page = Files.readAllLines(Path.of("../docs/limits.md"));
        for (String line : CONSTANTS.lines().toList()) {
            String[] parts = line.split(" \\| ", 2);
            String row = page.stream()
                    .filter(text -> text.startsWith("| " + parts[0]))
                    .findFirst()
                    .orElse("");
            for (String constant : parts[1].split(" ", -1)) {
                assertThat(amountsIn(row))
                        .as("the row '%s', for %s", parts[0], constant)
                        .contains(valueOf(constant));
            }
        }
    }

    private static List<Long> amountsIn(String row) {
        return AMOUNT.matcher(row)
                .results()
                .map(amount -> Long.parseLong(amount.group(1).replace(",", ""))
                        << (amount.group(2) == null ? 0 : 10 * (1 + "KMG".indexOf(amount.group(2)))))
                .toList();
    }

    private static long valueOf(String constant) throws ReflectiveOperationException {
        int dot = constant.lastIndexOf('.');
        Field field =
                Class.forName("dev.drover." + constant.substring(0, dot)).getDeclaredField(constant.substring(dot + 1));
        field.setAccessible(true);
        return field.getLong(null);
    }
}
