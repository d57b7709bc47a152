package dev.drover.server.api.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Parcels;
import dev.drover.persistence.Parcels.Parcel;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Sha256;
import dev.drover.protocol.Sizes;
import dev.drover.protocol.api.job.Transfer;
import dev.drover.server.api.http.Call;
import dev.drover.server.quota.ServerDisk;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.NotUsed;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.japi.Pair;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** Streams archives from a request into the database, and from there into a response, within the limits on their size. */
record ParcelStreams(Parcels parcels, ServerDisk disk, ActorSystem<?> system) {
    private static final long MOST_BYTES_A_USER = 32L << 30;
    private static final Duration LONGEST_STALL = Duration.ofMinutes(2);

    static long size(List<Parcel> all) {
        return all.stream().mapToLong(Parcel::sizeBytes).sum();
    }

    static void requireWithinLimit(String what, long bytes) {
        if (bytes > Transfer.MOST_BYTES) {
            throw new Refusal(
                            Refusal.Code.TOO_LARGE,
                            what + " take " + Sizes.format(bytes) + ", and the limit is "
                                    + Sizes.format(Transfer.MOST_BYTES) + ".",
                            "Keep large data on a shared file system.")
                    .exception();
        }
    }

    HttpResponse send(List<Parcel> all) {
        Source<ByteString, NotUsed> bytes = Source.from(all)
                .flatMapConcat(parcel ->
                        Source.range(0, parcel.pieces() - 1).mapAsync(1, number -> parcels.piece(parcel.id(), number)))
                .map(ByteString::fromArrayUnsafe);
        return HttpResponse.create()
                .withEntity(HttpEntities.create(ContentTypes.APPLICATION_OCTET_STREAM, size(all), bytes));
    }

    /** An upload that breaks off, or is not what its checksum says, leaves nothing. */
    CompletableFuture<Long> store(Call call, String owner, String name, boolean byChecksum) {
        long size = call.request().entity().getContentLengthOption().orElse(0);
        if (size == 0) {
            throw Refusal.invalid("The archive is empty, or its length is not given.", "Send it with a Content-Length.")
                    .exception();
        }
        requireWithinLimit("The files", size);
        disk.requireRoomFor(size);
        long most = disk.holdsDatabase() ? Math.min(MOST_BYTES_A_USER, disk.quarter()) : MOST_BYTES_A_USER;
        return parcels.begin(owner, size, most).thenCompose(begun -> {
            long id = begun.orElseThrow(() -> new Refusal(
                            Refusal.Code.TOO_LARGE,
                            "The files kept for the jobs of " + owner + " would take over " + Sizes.format(most) + ".",
                            "Run drover job fetch for those that have ended.")
                    .exception());
            CompletableFuture<Long> stored = receive(call, id).thenCompose(checksum -> {
                if (byChecksum && !checksum.equals(name)) {
                    throw Refusal.invalid("The archive's SHA-256 is " + checksum + ".", "Send it again, under that.")
                            .exception();
                }
                return completedFuture(size);
            });
            return stored.exceptionallyCompose(failure -> parcels.delete(id).thenCompose(deleted -> stored))
                    .thenCompose(whole -> parcels.finish(id, owner, name, !byChecksum))
                    .thenApply(finished -> size);
        });
    }

    /** Reads and drops an upload, unless it has been read already. Never fails. */
    CompletionStage<?> discard(Call call) {
        return call.request()
                .entity()
                .getDataBytes()
                .limitWeighted(Transfer.MOST_BYTES, bytes -> (long) bytes.size())
                .idleTimeout(LONGEST_STALL)
                .runWith(Sink.ignore(), system)
                .handle((done, alreadyRead) -> done);
    }

    /** Gives the checksum. */
    private CompletableFuture<String> receive(Call call, long parcel) {
        MessageDigest digest = Sha256.digest();
        return call.request()
                .entity()
                .getDataBytes()
                .idleTimeout(LONGEST_STALL)
                .recoverWithRetries(
                        1,
                        Throwable.class,
                        () -> Source.failed(Refusal.invalid("The upload broke off.", "Send it again, whole.")
                                .exception()))
                .statefulMap(
                        ByteString::emptyByteString,
                        ParcelStreams::wholePieces,
                        rest -> Optional.of(rest.isEmpty() ? List.<ByteString>of() : List.of(rest)))
                .mapConcat(pieces -> pieces)
                .zipWithIndex()
                .mapAsync(1, piece -> {
                    byte[] bytes = piece.first().toArray();
                    digest.update(bytes);
                    return parcels.add(parcel, piece.second(), bytes);
                })
                .runWith(Sink.ignore(), system)
                .toCompletableFuture()
                .thenApply(done -> HexFormat.of().formatHex(digest.digest()));
    }

    private static Pair<ByteString, List<ByteString>> wholePieces(ByteString held, ByteString more) {
        List<ByteString> pieces = new ArrayList<>();
        ByteString rest = held.concat(more);
        for (; rest.size() >= Parcels.PIECE_BYTES; rest = rest.drop(Parcels.PIECE_BYTES)) {
            pieces.add(rest.take(Parcels.PIECE_BYTES));
        }
        return Pair.create(rest, pieces);
    }
}
