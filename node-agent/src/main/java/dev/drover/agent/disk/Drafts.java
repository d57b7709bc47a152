package dev.drover.agent.disk;

import dev.drover.agent.work.Directories;
import dev.drover.protocol.agent.Attempt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The directories in a VM's home where one attempt makes files, before they take the place of any disk. */
final class Drafts {
    static final String PREFIX = "draft-";
    private static final Pattern DRAFTS_OF_ATTEMPT = Pattern.compile(PREFIX + "(\\d{1,10})-\\w+");

    private Drafts() {}

    static Path create(Datastore store, Attempt attempt, GuestAccounts accounts) throws IOException {
        Path home = Files.createDirectories(store.home(attempt.workload().id()), Directories.OWNER_ONLY);
        accounts.admit(store, attempt.workload().id());
        drop(store, attempt);
        return Files.createTempDirectory(home, PREFIX + attempt.number() + "-");
    }

    static void drop(Datastore store, Attempt attempt) throws IOException {
        Directories.clear(store.home(attempt.workload().id()), PREFIX + attempt.number() + "-*");
    }

    /** An agent that froze just before it named its drafts then finds none to put over this attempt's disks. */
    static void dropEarlier(Datastore store, Attempt attempt) throws IOException {
        Path home = store.home(attempt.workload().id());
        for (Path drafts : Directories.list(home, PREFIX + "*")) {
            Matcher name = DRAFTS_OF_ATTEMPT.matcher(drafts.getFileName().toString());
            if (name.matches() && Long.parseLong(name.group(1)) < attempt.number()) {
                Directories.clear(home, name.group());
            }
        }
    }
}
