package dev.drover.server.api.status;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.persistence.Checkup;
import dev.drover.persistence.Database;
import dev.drover.persistence.catalog.DamagedActors;
import dev.drover.persistence.notice.ChannelStatus;
import dev.drover.protocol.Finding;
import dev.drover.protocol.api.Page;
import dev.drover.server.api.host.HostRoutes;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.lockspace.MemberRoutes;
import dev.drover.server.api.read.Futures;
import dev.drover.server.api.scheduler.SchedulerRoutes;
import dev.drover.server.api.storage.DatastoreRoutes;
import dev.drover.server.doctor.ClusterChecks;
import dev.drover.server.doctor.DamageChecks;
import dev.drover.server.doctor.HostChecks;
import dev.drover.server.doctor.ImageChecks;
import dev.drover.server.doctor.LeaseChecks;
import dev.drover.server.doctor.NoticeChecks;
import dev.drover.server.entity.Command;
import dev.drover.server.image.ImageStore;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code /v1/doctor}. A part that does not answer is a finding, and hides none of the others. */
public final class DoctorRoutes implements Resource {
    private final Database database;
    private final HostRoutes hosts;
    private final MemberRoutes members;
    private final ImageStore images;
    private final SchedulerRoutes scheduler;
    private final @Nullable X509Certificate certificate;

    private final DatastoreRoutes datastores;

    public DoctorRoutes(
            Database database,
            HostRoutes hosts,
            DatastoreRoutes datastores,
            MemberRoutes members,
            ImageStore images,
            SchedulerRoutes scheduler,
            @Nullable X509Certificate certificate) {
        this.datastores = datastores;
        this.members = members;
        this.images = images;
        this.database = database;
        this.hosts = hosts;
        this.scheduler = scheduler;
        this.certificate = certificate;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.of("doctor", "GET /v1/doctor", Access.OPERATOR)
                .summary("Check the cluster, or one host")
                .query(Parameter.HOST)
                .evenIfUnconfirmed()
                .gives(200, Body.page(Finding.class))
                .to(this::examine));
    }

    CompletableFuture<Page<Finding>> examine(Call call) {
        String host = call.text(Parameter.HOST);
        if (host != null) {
            return hosts.show(host)
                    .thenCombine(
                            members.of(null, host),
                            (view, own) -> new Page<>(
                                    Stream.concat(HostChecks.of(view).stream(), LeaseChecks.of(own).stream())
                                            .toList(),
                                    null))
                    .thenCombine(
                            hosts.namedOrOnly(host),
                            (page, state) -> new Page<>(
                                    Stream.concat(page.items().stream(), HostChecks.ofStates(List.of(state)).stream())
                                            .toList(),
                                    null));
        }
        return Futures.all(Stream.of(
                        orFault(
                                "database",
                                Checkup.take(database).thenApply(checkup -> ClusterChecks.of(checkup, Instant.now()))),
                        completedFuture(List.of(ClusterChecks.of(certificate, Instant.now()))),
                        orFault(
                                "scheduler",
                                scheduler
                                        .after(new Command.Read())
                                        .thenCombine(
                                                scheduler.position(),
                                                (view, position) -> List.of(ClusterChecks.of(view, position)))),
                        orFault(
                                "journal",
                                new DamagedActors(database)
                                        .read(DamageChecks.MOST_NAMED)
                                        .thenApply(DamageChecks::of)),
                        orFault("notices", ChannelStatus.read(database).thenApply(NoticeChecks::of)),
                        orFault("images", images.census().thenApply(ImageChecks::of)),
                        orFault("datastore", datastores.shared().thenApply(HostChecks::of)),
                        orFault(
                                "hosts",
                                hosts.all()
                                        .thenApply(views -> views.stream()
                                                .flatMap(view -> HostChecks.of(view).stream())
                                                .toList())),
                        orFault("work", hosts.known().thenApply(HostChecks::ofStates)),
                        orFault("leases", members.of(null, null).thenApply(LeaseChecks::of))))
                .thenApply(
                        parts -> new Page<>(parts.stream().flatMap(List::stream).toList(), null));
    }

    private static CompletableFuture<List<Finding>> orFault(String check, CompletableFuture<List<Finding>> findings) {
        return findings.exceptionally(failure -> List.of(
                ClusterChecks.unanswered(check, Responses.refusalFor(failure).cause())));
    }
}
