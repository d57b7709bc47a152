package dev.drover.server.doctor;

import dev.drover.persistence.notice.ChannelStatus;
import dev.drover.protocol.Durations;
import dev.drover.protocol.Finding;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Judges whether notices are getting through. A site with no channel has no finding. */
public final class NoticeChecks {
    private static final Duration LONG_WAIT = Duration.ofHours(1);

    private NoticeChecks() {}

    public static List<Finding> of(List<ChannelStatus> channels) {
        return channels.stream().map(NoticeChecks::of).toList();
    }

    private static Finding of(ChannelStatus status) {
        Finding.Check check = new Finding.Check("cluster", status.channel());
        String counts = " Notices sent: " + status.sent() + "; waiting: " + status.waiting() + "; dropped: "
                + status.dropped() + ".";
        Duration oldest = Duration.ofSeconds((long) status.oldestSeconds());
        boolean mail = status.channel().equals("mail");
        if (status.downSince() != null) {
            return check.fault(
                    "Nothing has got through since " + status.downSince().truncatedTo(ChronoUnit.SECONDS) + " ("
                            + status.error() + ")." + counts,
                    (mail
                                    ? "Check the mail server, its certificate and the --smtp flags."
                                    : "Check --webhook-url, and the program that answers there.")
                            + " Notices are tried again for a day.");
        } else if (status.retrying() > 0) {
            return check.warning(
                    "Some notices are to be tried again (" + status.error() + ")." + counts,
                    "If that lasts, read the log of the " + (mail ? "mail server." : "program at --webhook-url."));
        } else if (oldest.compareTo(LONG_WAIT) > 0) {
            return check.warning(
                    "A notice has waited for " + Durations.format(oldest) + "." + counts,
                    "A user may be asking for more than the rate in docs/notices.md. Have them submit an array, which counts as one job.");
        }
        return status.lastDrop() == null
                ? check.ok("No notice is held up." + counts)
                : check.warning(
                        "A notice was dropped in the last day (" + status.lastDrop() + ")." + counts,
                        "Put right what that names. 'When notices do not arrive' in docs/notices.md has the causes.");
    }
}
