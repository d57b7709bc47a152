package dev.drover.persistence;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * How far a server has seen its database get. A database that has less has been rewound: it came from a backup, or is a
 * standby that was behind.
 *
 * @param written the last journal row that this server wrote
 * @param newest the last that it saw of any server's
 */
public record Progress(String clusterId, long restoreEpoch, long jobId, long vmId, Row written, Row newest) {
    public static final Progress NONE = new Progress("", 0, 0, 0, Row.NONE, Row.NONE);

    private static final String READ = """
            SELECT id, restore_epoch, (SELECT last_value FROM job_id), (SELECT last_value FROM vm_id),
                coalesce(ordering, 0), coalesce(writer, ''), journal_reached(?, ?) AND journal_reached(?, ?)
            FROM cluster LEFT JOIN (SELECT ordering, writer FROM event_journal ORDER BY ordering DESC LIMIT 1) newest ON true""";

    public record Row(long ordering, String writer) {
        static final Row NONE = new Row(0, "");
    }

    /** What the database has now, and whether that falls short of what was seen before. */
    public record Reading(Progress now, boolean rewound) {}

    /** What was seen of another cluster, or before the latest restore, no longer counts. */
    Reading compare(Connection connection) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(READ)) {
            query.setLong(1, written.ordering());
            query.setString(2, written.writer());
            query.setLong(3, newest.ordering());
            query.setString(4, newest.writer());
            try (ResultSet row = query.executeQuery()) {
                if (!row.next()) {
                    return new Reading(NONE, false);
                }
                Progress now = new Progress(
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4),
                        Row.NONE,
                        new Row(row.getLong(5), row.getString(6)));
                boolean rewound = now.clusterId.equals(clusterId)
                        && (now.restoreEpoch < restoreEpoch || (isOfSameEpoch(now) && !row.getBoolean(7)));
                return new Reading(now, rewound);
            }
        }
    }

    boolean isOfSameEpoch(Progress other) {
        return clusterId.equals(other.clusterId) && restoreEpoch == other.restoreEpoch;
    }

    Progress having(Row lastWritten) {
        return new Progress(clusterId, restoreEpoch, jobId, vmId, lastWritten, newest);
    }
}
