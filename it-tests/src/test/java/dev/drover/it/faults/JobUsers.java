package dev.drover.it.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.drover.it.rig.Api;
import dev.drover.it.rig.Result;
import dev.drover.it.rig.Servers;
import dev.drover.it.rig.Site;
import dev.drover.protocol.Sha256;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Users who submit and cancel jobs, and remember what they were told. */
public final class JobUsers {
    private static final long PAUSE_MILLIS = 300;
    private static final int RECENT = 20;

    private final Servers servers;
    private final Told told;
    private final Requests requests;
    private final Map<String, String> hostNames;
    private final Path dir;

    JobUsers(Servers servers, Told told, Map<String, String> hostNames) throws IOException {
        this.servers = servers;
        this.told = told;
        this.hostNames = hostNames;
        requests = new Requests(servers, told);
        dir = servers.client.scratch.resolve("errands");
        Files.createDirectories(dir.resolve("locks"));
        Files.createFile(dir.resolve("marks"));
        Files.setPosixFilePermissions(
                Files.writeString(dir.resolve("errand"), Errand.PROGRAM), PosixFilePermissions.fromString("rwx------"));
    }

    /** Three submissions a second, of every kind in its share, and a sixth of them cancelled. */
    void keepBusy(Random random, BooleanSupplier enough) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<?>> calls = new ArrayList<>();
        List<Work> kinds = new ArrayList<>();
        Stream.of(Work.values()).forEach(work -> kinds.addAll(Collections.nCopies(work.share, work)));
        try {
            for (int i = 0; !enough.getAsBoolean(); i++) {
                if (i % kinds.size() == 0) {
                    Collections.shuffle(kinds, random);
                }
                Errand errand = draw(i, kinds.get(i % kinds.size()), random);
                int server = random.nextInt(servers.all.size());
                int cancelAfterMillis = random.nextInt(6) == 0 ? random.nextInt(errand.millis()) % 3000 : -1;
                calls.add(threads.submit(() -> {
                    if (submit(errand, server).isPresent() && cancelAfterMillis >= 0) {
                        Thread.sleep(cancelAfterMillis);
                        cancel(errand.name(), server + 1);
                    }
                    return null;
                }));
                Thread.sleep(PAUSE_MILLIS);
            }
            for (Future<?> call : calls) {
                call.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** Only a long job is still running when its silent host is called down. Those are small, so that they crowd out nothing. */
    private static Errand draw(int number, Work work, Random random) {
        boolean lasts = random.nextInt(work.isImported() ? 3 : 15) == 0;
        return new Errand(
                "e" + number,
                work,
                lasts ? 0.02 : 0.5 * (1 + random.nextInt(2)),
                lasts ? 20_000 + random.nextInt(160_000) : 200 + random.nextInt(1800),
                random.nextBoolean() ? 0 : random.nextInt(3),
                random.nextInt(8) == 0,
                work == Work.DEPENDANT ? "e" + (number - 1 - random.nextInt(RECENT)) : null);
    }

    /** Gives the job's id, if it was acknowledged. A dependant of a job that was not is never submitted. */
    public Optional<String> submit(Errand errand, int server) throws IOException {
        Told.Call parent = errand.parent() == null ? null : told.submits().get(errand.parent());
        if (errand.parent() != null && (parent == null || parent.id() == null)) {
            return Optional.empty();
        }
        told.errands().put(errand.name(), errand);
        Instant began = Instant.now();
        Optional<String> id = errand.work().isImported() ? submitFile(errand) : submitSpec(errand, parent, server);
        told.submits().put(errand.name(), new Told.Call(Span.since(began), id.orElse(null)));
        return id;
    }

    private Optional<String> submitFile(Errand errand) throws IOException {
        Path file = Files.writeString(directory(errand).resolve("job"), errand.file(dir));
        Result result =
                servers.client.drover("job", "submit", "--cpus", Double.toString(errand.cpus()), file.toString());
        return result.status() == 0 ? Optional.of(result.out().strip()) : Optional.empty();
    }

    private Optional<String> submitSpec(Errand errand, Told.Call parent, int server) throws IOException {
        Map<String, Object> spec = errand.spec(dir);
        Span reliedOn = null;
        if (parent != null) {
            spec.put("dependencies", List.of(Map.of("type", "afterok", "job", parent.id())));
            reliedOn = parent.span();
        } else if (errand.work().movesFiles()) {
            Path own = directory(errand);
            // A tar archive of text is text.
            String archive = servers.client
                    .run(List.of("tar", "-cf-", "--blocking-factor=1", "-C", own.toString(), "./input"))
                    .ok();
            String checksum = HexFormat.of().formatHex(Sha256.digest().digest(archive.getBytes(UTF_8)));
            Instant began = Instant.now();
            if (requests.send(server, "PUT", "/v1/inputs/" + checksum, archive, null)
                    .isEmpty()) {
                return Optional.empty();
            }
            reliedOn = Span.since(began);
            spec.put("workDir", own.toString());
            spec.put("transfer", Map.of("inputs", List.of(Map.of("path", "input", "sha256", checksum))));
        }
        return requests.create(server, "/v1/jobs", errand.name(), spec, reliedOn);
    }

    private Path directory(Errand errand) throws IOException {
        Path own = Files.createDirectory(dir.resolve(errand.name()));
        Files.writeString(own.resolve("input"), errand.name());
        return own;
    }

    private void cancel(String name, int server) {
        Told.Call submit = told.submits().get(name);
        Instant began = Instant.now();
        Optional<JsonNode> answer =
                requests.send(server, "POST", "/v1/jobs/" + submit.id() + "/cancel", "", submit.span());
        // A request that got no answer may still be carried out.
        Span span = answer.isPresent()
                ? Span.since(began)
                : new Span(began, Instant.now().plus(Duration.ofMinutes(1)));
        told.cancels()
                .put(
                        name,
                        new Told.Call(
                                span,
                                answer.filter(job -> Evidence.state(job).matches("stopping|cancelled"))
                                        .map(Evidence::id)
                                        .orElse(null)));
    }

    public List<Run> runs() {
        String marks = Site.read(dir.resolve("marks"));
        return Run.read(marks.substring(0, marks.lastIndexOf('\n') + 1).lines(), hostNames::get);
    }

    /** From now on each job finishes within two seconds. */
    void finishEarly() throws IOException {
        Files.writeString(dir.resolve("enough"), "");
    }

    /** A host puts a job's outputs back itself if the job was submitted there. If not, they wait in the cluster. */
    String outputs(JsonNode job, Api api) {
        Path back = dir.resolve(Evidence.name(job)).resolve("result");
        return Files.exists(back)
                ? Site.read(back)
                : api.send("GET", "/v1/jobs/" + Evidence.id(job) + "/outputs", "")
                        .body();
    }
}
