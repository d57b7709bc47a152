package dev.drover.server.notice;

import dev.drover.protocol.api.job.JobState;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A notice in words. */
final class MailText {
    private MailText() {}

    /** A reader would decode what follows {@code =?} in a header, and so could be shown anything. */
    static String subject(Notice notice) {
        return oneLine("[Drover] " + headline(notice)).replace("=?", "= ?");
    }

    /** A reason can quote what a user wrote, so an outsider is not sent it. */
    static String body(Notice notice, boolean withReason) {
        return oneLine(headline(notice)) + ".\n\n"
                + line("Time", notice.at().truncatedTo(ChronoUnit.SECONDS))
                + line("Owner", notice.owner())
                + line("State", notice.state())
                + line("Host", notice.host())
                + line("Exit code", notice.exitCode())
                + line("Members", notice.counts() == null ? null : members(notice.counts()))
                + line("Reason", withReason ? notice.reason() : null)
                + "\nFor more, run: drover " + notice.kind() + " show " + notice.subject() + "\n";
    }

    private static String headline(Notice notice) {
        String what = switch (notice.kind()) {
            case "host" -> "Host ";
            case "vm" -> "VM ";
            default -> notice.counts() == null ? "Job " : "Array ";
        };
        String happened = switch (notice.event()) {
            case NoticeRules.BEGIN -> "began";
            case NoticeRules.FAIL -> "failed";
            case NoticeRules.REQUEUE -> "was requeued";
            case NoticeRules.END -> (notice.state().matches("cancelled|deleted") ? "was " : "") + notice.state();
            default -> "has used " + notice.event().substring(Stopwatch.LIMIT.length()) + "% of its walltime";
        };
        return what
                + notice.subject()
                + (notice.name() == null || notice.owner() == null ? " " : " (" + notice.name() + ") ")
                + happened;
    }

    private static String members(Map<JobState, Integer> counts) {
        return counts.entrySet().stream()
                .map(count -> count.getValue() + " " + count.getKey())
                .collect(Collectors.joining(", "));
    }

    private static String line(String label, @Nullable Object value) {
        return value == null ? "" : "%-11s%s\n".formatted(label + ":", oneLine(value.toString()));
    }

    private static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
    }
}
