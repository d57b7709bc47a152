package dev.drover.server.api.agent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.host.InvitationSpec;
import dev.drover.protocol.api.host.InvitationView;
import dev.drover.protocol.api.host.JoinSpec;
import dev.drover.protocol.api.user.VoucherView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.auth.HostEnrolment;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/invitations}, and the routes by which a host gets, uses and loses its credential. */
public final class JoinRoutes implements Resource {
    private final HostEnrolment enrolment;

    public JoinRoutes(HostEnrolment enrolment) {
        this.enrolment = enrolment;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("revokeHost", "POST /v1/hosts/{host}/revoke", Access.OPERATOR)
                        .summary("End a host's credential, its link and the tokens of its Unix users")
                        .to(this::revoke),
                Route.of("invite", "POST /v1/invitations", Access.OPERATOR)
                        .summary("Make a token with which hosts can join")
                        .mayTake(Body.json(InvitationSpec.class))
                        .gives(201, Body.json(InvitationView.class))
                        .to(this::invite),
                Route.of("listInvitations", "GET /v1/invitations", Access.OPERATOR)
                        .summary("List the invitations that are still open")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(InvitationView.class))
                        .to(this::list),
                Route.of("revokeInvitation", "DELETE /v1/invitations/{id}", Access.OPERATOR)
                        .summary("Revoke an invitation; hosts that have joined stay")
                        .to(this::withdraw),
                Route.of("agentJoin", "POST /v1/agents/{host}/join", Access.INVITED)
                        .summary("Have a host's new credential accepted")
                        .takes(Body.json(JoinSpec.class))
                        .to(this::join),
                Route.of("agentCheck", "GET /v1/agents/{host}", Access.AGENT)
                        .summary("Check a host's credential")
                        .to(call -> completedFuture(null)),
                Route.of("agentVouch", "POST /v1/agents/{host}/users/{name}/token", Access.AGENT)
                        .summary("Get a short-lived token for one of the host's Unix accounts")
                        .query(Parameter.ORDINARY)
                        .evenIfUnconfirmed()
                        .gives(201, Body.json(VoucherView.class))
                        .to(this::vouch));
    }

    CompletableFuture<InvitationView> invite(Call call) {
        InvitationSpec spec = call.bodyOr(new InvitationSpec(null, null, null, null), InvitationSpec.class);
        return enrolment.invite(call.caller(), call.token(), spec.checked());
    }

    CompletableFuture<Page<InvitationView>> list(Call call) {
        long after = call.afterNumber();
        return completedFuture(Pages.of(
                call,
                enrolment.invitations().filter(invitation -> Long.parseLong(invitation.id()) > after),
                InvitationView::id));
    }

    CompletableFuture<Void> withdraw(Call call) {
        return enrolment.withdraw(call.caller(), call.path("id"));
    }

    CompletableFuture<Void> join(Call call) {
        return enrolment.join(
                call.caller(),
                Checks.label("The host's name", call.path("host")),
                call.body(JoinSpec.class).checked().credentialSha256());
    }

    CompletableFuture<VoucherView> vouch(Call call) {
        return completedFuture(enrolment.vouch(call.caller(), call.path("name"), call.flag(Parameter.ORDINARY, true)));
    }

    CompletableFuture<Void> revoke(Call call) {
        String host = call.path("host");
        return enrolment.revoke(call.caller(), host).thenAccept(known -> {
            if (!known) {
                throw Responses.notFound("credential for a host", host, "See drover host list.");
            }
        });
    }
}
