package dev.drover.agent.link;

import dev.drover.protocol.AtomicFiles;
import dev.drover.protocol.Json;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.Texts;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.host.JoinSpec;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets this host its credential. The host makes the secret, stores it and then sends only the hash, so a join that is
 * cut off at any point is safe to repeat.
 */
public final class Joiner {
    private static final Logger LOG = LoggerFactory.getLogger(Joiner.class);
    /** A host that has joined before may have work to watch, so it does not wait for long. */
    private static final Duration PATIENCE_IF_JOINED = Duration.ofSeconds(10);

    private static final long LONGEST_PAUSE_MILLIS = 5000;

    private final Path state;
    private final Enrolment.Overrides given;
    private final String machineName;

    /** Gives the text of the join token, if there is one. */
    public interface TokenSource {
        @Nullable
        String read() throws IOException;
    }

    public Joiner(Path state, Enrolment.Overrides given, String machineName) {
        this.state = state;
        this.given = given;
        this.machineName = machineName;
    }

    /** A first join waits for as long as no server answers. Once a host has joined, no token can keep it from starting. */
    public Enrolment enrol(TokenSource source) throws IOException, InterruptedException {
        Enrolment kept = Enrolment.read(state).orElse(null);
        // One that never had the answer to its join may have been linked since, and have work.
        if (kept == null
                || (kept.invitation() == null && new Membership(state.resolve("cluster.json")).clusterId() == null)) {
            String text = source.read();
            return text == null ? resume(kept) : joinFirst(JoinToken.parse(text), kept);
        }
        try {
            String text = source.read();
            if (text != null) {
                kept = joinAgain(JoinToken.parse(text), kept);
            }
        } catch (IOException | RefusedException e) {
            LOG.warn("Going on with the credential that this host has, and without the join token: {}", e.getMessage());
        }
        return resume(kept);
    }

    private Enrolment resume(@Nullable Enrolment kept) throws IOException {
        if (kept == null) {
            throw new IOException(
                    "This host has not joined a cluster. Run 'drover host invite', and start the agent as that says.");
        }
        Enrolment now = kept.with(given);
        if (!now.host().equals(kept.host())) {
            throw new IOException("This host joined as " + kept.host()
                    + ". Leave out --name, or give a token from 'drover host invite " + now.host() + "'.");
        }
        if (!now.equals(kept)) {
            now.write(state);
        }
        return now;
    }

    private Enrolment joinFirst(JoinToken token, @Nullable Enrolment begun) throws IOException, InterruptedException {
        Enrolment wanted = Enrolment.offeredBy(token, machineName).with(given);
        Caller caller = new Caller(wanted.trust());
        Path credential = Enrolment.credential(state);
        // One cluster must never learn a secret that another takes.
        if (begun == null || !begun.clusterId().equals(wanted.clusterId())) {
            Files.deleteIfExists(credential);
        }
        String secret = secretIn(credential);
        wanted.write(state);
        insist(wanted, null, url -> join(caller, url, wanted.host(), token, secret));
        return confirm(wanted, token);
    }

    /** The old credential stays in place until a new one has been accepted. */
    private Enrolment joinAgain(JoinToken token, Enrolment kept) throws IOException, InterruptedException {
        String invitation = Secrets.hash(token.secret());
        // A token is used once for a name, or a host that was revoked would let itself in again.
        if (invitation.equals(kept.invitation())
                && (given.host() == null || given.host().equals(kept.host()))) {
            return kept;
        } else if (!token.clusterId().equals(kept.clusterId())) {
            throw new IOException("It is for another cluster. To join that one, give the agent a new data directory.");
        } else if (given.host() == null && token.host() != null && !token.host().equals(kept.host())) {
            throw new IOException("It is for " + token.host() + ", and this host is " + kept.host()
                    + ". To rename it, give --name too.");
        }
        Enrolment wanted = Enrolment.offeredBy(token, kept.host()).with(given);
        Caller caller = new Caller(wanted.trust());
        Path credential = Enrolment.credential(state);
        Path next = state.resolve("credential-" + invitation.substring(0, 12));
        String old = secretIn(credential);
        String fresh = secretIn(next);
        Set<URI> keeping = new HashSet<>();
        URI answered = insist(wanted, PATIENCE_IF_JOINED, url -> {
            Caller.Outcome standing = check(caller, url, wanted.host(), old);
            if (standing.succeeded()) {
                keeping.add(url);
            }
            return standing.refused() ? join(caller, url, wanted.host(), token, fresh) : standing;
        });
        if (keeping.contains(answered)) {
            Files.delete(next);
        } else {
            AtomicFiles.move(next, credential);
        }
        return confirm(wanted, token);
    }

    private Enrolment confirm(Enrolment wanted, JoinToken token) throws IOException {
        Enrolment joined = wanted.confirmedBy(token);
        joined.write(state);
        LOG.info("Joined as {}. Later starts need only --data-dir", joined.host());
        return joined;
    }

    /** Checks first, since an earlier try may have been accepted, and its invitation have expired since. */
    private static Caller.Outcome join(Caller caller, URI url, String host, JoinToken token, String secret) {
        Caller.Outcome earlier = check(caller, url, host, secret);
        return earlier.refused()
                ? caller.call(
                                "POST",
                                url,
                                AgentProtocol.joinPath(host),
                                "Bearer " + token.secret(),
                                Json.write(new JoinSpec(Secrets.hash(secret))))
                        .join()
                : earlier;
    }

    private static Caller.Outcome check(Caller caller, URI url, String host, String secret) {
        return caller.call("GET", url, AgentProtocol.hostPath(host), "Bearer " + secret, "")
                .join();
    }

    /** Gives the server at which the step succeeded. One refusal is final, but only after the others have been asked. */
    private static URI insist(Enrolment wanted, @Nullable Duration patience, Function<URI, Caller.Outcome> step)
            throws IOException, InterruptedException {
        long began = System.nanoTime();
        Map<URI, Caller.Outcome> told = Map.of();
        for (long pause = 200; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            Map<URI, Caller.Outcome> faults = new LinkedHashMap<>();
            for (URI url : wanted.servers()) {
                Caller.Outcome outcome = step.apply(url);
                if (outcome.succeeded()) {
                    return url;
                }
                faults.put(url, outcome);
            }
            Optional<Caller.Outcome> refusal =
                    faults.values().stream().filter(Caller.Outcome::refused).findFirst();
            String why = refusal.map(Caller.Outcome::text)
                    .orElseGet(() -> faults.entrySet().stream()
                            .map(fault ->
                                    fault.getKey() + ": " + fault.getValue().text())
                            .collect(Collectors.joining(" ")));
            if (refusal.isPresent()
                    || faults.values().stream().allMatch(fault -> fault.status() == Caller.Outcome.UNTRUSTED)
                    || (patience != null && System.nanoTime() - began > patience.toNanos())) {
                throw new IOException("Cannot join as " + wanted.host() + ". " + why);
            } else if (!faults.equals(told)) {
                LOG.warn("Cannot join yet, so trying again: {}", why);
                told = faults;
            }
            Thread.sleep(ThreadLocalRandom.current().nextLong(pause / 2, pause));
        }
    }

    /** Makes one if the file holds none. It is on disk, and for this account alone, before anyone hears of it. */
    private static String secretIn(Path file) throws IOException {
        String found = Files.exists(file) ? Texts.readStripped(file) : "";
        if (found.matches("[!-~]+")) {
            return found;
        }
        String secret = Secrets.next();
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.deleteIfExists(draft);
        Files.createFile(draft, AtomicFiles.PRIVATE);
        Files.writeString(draft, secret + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        AtomicFiles.move(draft, file);
        return secret;
    }
}
