package dev.drover.server.api.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.persistence.Parcels.Parcel;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.protocol.api.job.Transfer;
import dev.drover.server.entity.Address;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The uploaded archives that a job's spec names as its inputs. */
final class JobInputs {
    private JobInputs() {}

    /** Keeps a new job's inputs until it has finished, or refuses it. */
    static CompletableFuture<Void> claim(Parcels parcels, String owner, Address job, JobSpec spec) {
        Set<String> names = spec.transfers().stream()
                .flatMap(transfer -> checksums(transfer).stream())
                .collect(Collectors.toSet());
        return names.isEmpty()
                ? completedFuture(null)
                : parcels.keep(owner, names, job.toString())
                        .thenAccept(kept -> spec.transfers()
                                .forEach(transfer -> ParcelStreams.requireWithinLimit(
                                        "The job's inputs", ParcelStreams.size(uploaded(transfer, kept)))));
    }

    static List<String> checksums(Transfer transfer) {
        return transfer.sent().stream()
                .map(input -> requireNonNullElse(input.sha256(), ""))
                .toList();
    }

    static List<Parcel> uploaded(Transfer transfer, Map<String, Parcel> kept) {
        return transfer.sent().stream()
                .map(input -> Optional.ofNullable(input.sha256())
                        .map(kept::get)
                        .orElseThrow(() -> Refusal.invalid(
                                        "The input '" + Checks.shortened(input.path()) + "' has not been uploaded.",
                                        "PUT its archive to /v1/inputs/SHA256, and give that sha256.")
                                .exception()))
                .toList();
    }
}
