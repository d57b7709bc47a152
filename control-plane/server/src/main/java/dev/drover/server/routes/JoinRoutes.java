package dev.drover.server.routes;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.InvitationSpec;
import dev.drover.protocol.api.InvitationView;
import dev.drover.protocol.api.JoinSpec;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.VoucherView;
import dev.drover.server.auth.Admissions;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import dev.drover.server.http.Parameter;
import dev.drover.server.http.Responses;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/invitations}, and the routes by which a host gets, uses and loses its credential. */
final class JoinRoutes {
    private final Admissions admissions;

    JoinRoutes(Admissions admissions) {
        this.admissions = admissions;
    }

    CompletableFuture<InvitationView> invite(Call call) {
        InvitationSpec spec = call.bodyOr(new InvitationSpec(null, null, null, null), InvitationSpec.class);
        return admissions.invite(call.caller(), call.token(), spec.checked());
    }

    CompletableFuture<Page<InvitationView>> list(Call call) {
        long after = call.afterNumber();
        return completedFuture(Pages.of(
                call,
                admissions.invitations().filter(invitation -> Long.parseLong(invitation.id()) > after),
                InvitationView::id));
    }

    CompletableFuture<Void> withdraw(Call call) {
        return admissions.withdraw(call.caller(), call.path("id"));
    }

    CompletableFuture<Void> join(Call call) {
        return admissions.join(
                call.caller(),
                Checks.label("The host's name", call.path("host")),
                call.body(JoinSpec.class).checked().credentialSha256());
    }

    CompletableFuture<VoucherView> vouch(Call call) {
        return completedFuture(admissions.vouch(call.caller(), call.path("name"), call.flag(Parameter.ORDINARY, true)));
    }

    CompletableFuture<Void> revoke(Call call) {
        String host = call.path("host");
        return admissions.revoke(call.caller(), host).thenAccept(known -> {
            if (!known) {
                throw Responses.notFound("credential for a host", host, "See drover host list.");
            }
        });
    }
}
