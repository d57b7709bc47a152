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
    A JSON body | protocol.api.RequestReader.MOST_BYTES
    An idempotency key | server.routes.Workloads.LONGEST_KEY
    A page | server.http.Call.HIGHEST_LIMIT server.http.Call.DEFAULT_LIMIT persistence.catalog.Catalog.MOST_BYTES
    A report of usage | server.routes.UsageRoutes.MOST_ROWS
    Creates in flight | server.http.Router.MOST_CREATES
    Queries that wait | persistence.Database.MOST_WAITING
    The name of a job | protocol.api.Checks.LONGEST_NAME
    The name of a lockspace | protocol.api.LeaseName.LONGEST
    A note on a token | protocol.api.TokenSpec.LONGEST_NOTE
    `requirements` | protocol.api.Checks.LONGEST_EXPRESSION
    Dependencies | protocol.api.JobSpec.MOST_DEPENDENCIES
    Launches | server.job.Past.MOST_FAILED_LAUNCHES
    An array | protocol.api.ArrayIndices.MOST_MEMBERS protocol.api.ArrayIndices.HIGHEST_INDEX
    An array's spec | protocol.api.RequestReader.MOST_ARRAY_BYTES
    Members held | server.job.JobArray.MOST_APART
    Jobs and VMs that wait | server.scheduler.Planner.MOST_WAITING server.job.JobArray.LOOKAHEAD
    Queues | server.scheduler.Rulebook.MOST_QUEUES server.scheduler.Rulebook.MOST_USERS_LISTED
    Queues | server.scheduler.Rulebook.MOST_QUOTAS
    Blocked shapes | server.scheduler.Pass.DEPTH server.scheduler.Reservations.MOST
    Unread bytes | protocol.api.SessionInput.MOST_BYTES
    A job's inputs | protocol.api.Transfer.MOST_BYTES
    Entries that name | protocol.api.Transfer.MOST_FILES
    All that is kept | server.routes.TransferRoutes.MOST_BYTES_A_USER
    A VM's spec | protocol.api.VmSpec.MOST_BYTES
    A VM's devices | protocol.api.VmSpec.MOST_DISKS protocol.api.VmSpec.MOST_NICS
    Snapshots | server.vm.Operations.MOST_SNAPSHOTS
    Restarts | server.vm.Lifecycle.MOST_RESTARTS_IN_A_ROW
    One write to a console | protocol.api.ConsoleInput.MOST_BYTES
    An image | server.quota.ServerDisk.LEAST_FLOOR server.quota.ServerDisk.MOST_FLOOR
    Images and saved disks | server.quota.Budgets.IMAGE_BYTES
    Unfinished jobs | server.quota.Budgets.UNFINISHED
    A network | protocol.api.NetworkSpec.MOST_ADDRESSES protocol.api.NetworkSpec.MOST_NAME_SERVERS
    Slots | server.host.Ledger.MOST_SLOTS
    Labels | server.host.Ownership.MOST_LABELS
    Hosts for each | protocol.agent.Pace.HOSTS_A_CORE
    One setting | server.policy.PolicyReader.LONGEST_EXPRESSION
    All policies | server.policy.PolicyBook.MOST_CHARACTERS
    Leases of one lockspace | server.lockspace.Leases.MOST
    Leases of one job | protocol.api.LeaseUse.MOST
    Tokens | server.auth.Users.MOST_TOKENS_EACH
    Open login links | server.auth.Logins.MOST_EACH server.auth.Logins.MOST_OPEN
    Open invitations | server.auth.Admissions.MOST_OPEN_INVITATIONS
    One invitation | protocol.api.InvitationSpec.MOST_HOSTS protocol.api.InvitationSpec.MOST_SERVERS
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
