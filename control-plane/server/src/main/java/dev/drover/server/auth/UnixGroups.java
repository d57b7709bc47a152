package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.user.UserList;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Asks this server's machine, and so the site's directory, about Unix groups. Those answers can be slow, so they are kept for a minute. */
public final class UnixGroups {
    private static final Duration FRESH = Duration.ofMinutes(1);
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int MOST_KEPT = 50_000;
    private static final Refusal SILENT = new Refusal(
            Refusal.Code.UNAVAILABLE,
            "The server could not look up Unix groups.",
            "Try again. If it lasts, an operator should try the command id on the server's machine.");

    private final Map<String, Known> known = new ConcurrentHashMap<>();
    private final ThreadPoolExecutor threads =
            new ThreadPoolExecutor(4, 4, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(10_000), task -> {
                Thread thread = new Thread(task, "groups");
                thread.setDaemon(true);
                return thread;
            });

    private record Known(CompletableFuture<Set<String>> groups, long askedNanos) {}

    public UnixGroups() {
        threads.allowCoreThreadTimeOut(true);
    }

    /** Each as {@code @NAME}. While the directory does not answer, its last answer stands. */
    public CompletableFuture<Set<String>> of(String user) {
        if (known.size() > MOST_KEPT) {
            known.clear();
        }
        long now = System.nanoTime();
        return known.compute(user, (same, last) -> {
                    boolean usable = last != null && !last.groups().isCompletedExceptionally();
                    if (usable && now - requireNonNull(last).askedNanos() < FRESH.toNanos()) {
                        return last;
                    }
                    CompletableFuture<Set<String>> asked = ask(() -> groupsOf(user));
                    return new Known(
                            usable
                                    ? asked.exceptionallyCompose(
                                            failure -> requireNonNull(last).groups())
                                    : asked,
                            now);
                })
                .groups();
    }

    /** Refuses a group that is not known here, and a group's name where a user's is meant. */
    public CompletableFuture<Void> requireKnown(Collection<String> entries, Predicate<String> isUser) {
        UserPrincipalLookupService directory = FileSystems.getDefault().getUserPrincipalLookupService();
        Predicate<String> isGroup = name -> exists(() -> directory.lookupPrincipalByGroupName(name));
        return entries.isEmpty()
                ? completedFuture(null)
                : ask(() -> entries.stream()
                                .filter(entry -> entry.startsWith(UserList.GROUP)
                                        ? !isGroup.test(entry.substring(1))
                                        : !isUser.test(entry)
                                                && isGroup.test(entry)
                                                && !exists(() -> directory.lookupPrincipalByName(entry)))
                                .findFirst())
                        .thenAccept(wrong -> wrong.ifPresent(entry -> {
                            throw (entry.startsWith(UserList.GROUP)
                                            ? Refusal.invalid(
                                                    "The server's machine knows no Unix group '" + entry.substring(1)
                                                            + "'.",
                                                    "Check the name with getent group there. A group of the identity provider's is known once a member has signed in.")
                                            : Refusal.invalid(
                                                    "'" + entry + "' is a Unix group, and no user.",
                                                    "Write it as @" + entry + "."))
                                    .exception();
                        }));
    }

    private <T> CompletableFuture<T> ask(Callable<T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        answer.completeAsync(
                () -> {
                    try {
                        return question.call();
                    } catch (Exception e) {
                        throw new CompletionException(e);
                    }
                },
                threads);
        return answer.orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS).exceptionally(failure -> {
            throw SILENT.exception();
        });
    }

    private static boolean exists(Callable<?> lookUp) {
        try {
            return lookUp.call() != null;
        } catch (UserPrincipalNotFoundException e) {
            return false;
        } catch (Exception e) {
            throw new CompletionException(e);
        }
    }

    /** A user whom the machine does not know is in none. */
    private static Set<String> groupsOf(String user) throws IOException {
        Process id = new ProcessBuilder(
                        "timeout", "-s", "KILL", Long.toString(2 * PATIENCE.toSeconds()), "id", "-Gnz", "--", user)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (InputStream names = id.getInputStream()) {
            return Stream.of(new String(names.readAllBytes(), UTF_8).split("\0", -1))
                    .filter(name -> !name.isEmpty())
                    .map(name -> UserList.GROUP + name)
                    .collect(Collectors.toUnmodifiableSet());
        }
    }
}
