package dev.drover.cli.pbs;

import dev.drover.cli.client.Document;
import dev.drover.protocol.api.job.BatchSystem;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A job's id as Torque writes it: {@code 41.drover}, {@code 41[].drover} for an array, and {@code 41[3].drover} for a member. */
public final class TorqueId {
    private static final Pattern ID =
            Pattern.compile("(\\d{1,18})(?:\\[(\\d{0,9})]|[-_.](\\d{1,9}))?(?:\\.[A-Za-z][\\w.-]*)?(?:@[\\w.:-]+)?");

    private TorqueId() {}

    public static String of(Document job) {
        String id = job.text("id");
        return job.object("spec").has("array") ? id + "[]." + BatchSystem.TORQUE_SERVER : BatchSystem.torqueId(id);
    }

    /** Drover's id, or null if the word is no job's id. Any server's name is passed over. */
    public static @Nullable String parse(String word) {
        Matcher id = ID.matcher(word);
        if (!id.matches()) {
            return null;
        }
        String index = id.group(2) != null ? id.group(2) : id.group(3);
        return index == null || index.isEmpty() ? id.group(1) : id.group(1) + "." + Integer.parseInt(index);
    }
}
