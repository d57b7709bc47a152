package dev.drover.server.auth;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.HostTables;
import dev.drover.persistence.Roster;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.agent.JoinToken;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.host.InvitationSpec;
import dev.drover.protocol.api.host.InvitationView;
import dev.drover.protocol.api.user.UserSpec;
import dev.drover.protocol.api.user.VoucherView;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rules by which hosts are invited, join, vouch for their users and lose their credentials. */
public final class HostEnrolment {
    private static final Logger LOG = LoggerFactory.getLogger(HostEnrolment.class);
    private static final int MOST_OPEN_INVITATIONS = 10_000;

    private final Tokens tokens;
    private final Roster roster;
    private final String clusterId;

    public HostEnrolment(Tokens tokens, Roster roster, String clusterId) {
        this.tokens = tokens;
        this.roster = roster;
        this.clusterId = clusterId;
    }

    public CompletableFuture<InvitationView> invite(Caller caller, String callersToken, InvitationSpec spec) {
        return roster.entrances().thenCompose(live -> {
            JoinToken token = new JoinToken(
                    clusterId,
                    spec.host(),
                    requireNonNullElse(
                            spec.servers(),
                            live.stream().map(Roster.Entrance::url).distinct().toList()),
                    live.stream()
                            .map(Roster.Entrance::authority)
                            .filter(Objects::nonNull)
                            .distinct()
                            .toList(),
                    Secrets.next());
            return tokens.change(tables -> {
                if (open(tables.hosts().invitations()).count() >= MOST_OPEN_INVITATIONS) {
                    throw new Refusal(
                                    Refusal.Code.OVER_LIMIT,
                                    "There are already " + MOST_OPEN_INVITATIONS + " open invitations.",
                                    "Revoke some, or make one for many hosts.")
                            .exception();
                }
                HostTables.Invitation invitation = tables.hosts()
                        .invite(
                                Secrets.hash(token.secret()),
                                spec.host(),
                                spec.places(),
                                caller.name(),
                                spec.lifetime(),
                                Secrets.hash(callersToken))
                        .orElseThrow(Users::justRevoked);
                tables.note(caller.name(), "invite", Long.toString(invitation.id()));
                return view(invitation, token.text());
            });
        });
    }

    /** Those with which a host can still join, oldest first. */
    public Stream<InvitationView> invitations() {
        TokenIndex index = tokens.index();
        return open(index.contents().invitations())
                .filter(invitation -> index.isAhead(invitation.expiresAt(), Instant.now()))
                .map(invitation -> view(invitation, null));
    }

    public CompletableFuture<Void> withdraw(Caller caller, String id) {
        return tokens.change(tables -> {
                    if (!id.matches("\\d{1,18}") || !tables.hosts().withdraw(Long.parseLong(id))) {
                        throw new Refusal(
                                        Refusal.Code.NOT_FOUND,
                                        "There is no invitation '" + Checks.shortened(id) + "'.",
                                        "See drover invitation list.")
                                .exception();
                    }
                    tables.note(caller.name(), "revoke-invitation", id);
                    return id;
                })
                .thenAccept(withdrawn -> {});
    }

    /** A repeat, by a host that did not get the answer, changes nothing. */
    public CompletableFuture<Void> join(Caller invited, String host, String sha256) {
        return tokens.change(tables -> {
                    HostTables.Invitation invitation = tables.hosts().invitations().stream()
                            .filter(found -> Long.toString(found.id()).equals(invited.name()))
                            .findFirst()
                            .orElseThrow(() -> lapsedInvitation().exception());
                    List<HostTables.Credential> credentials = tables.hosts().credentials();
                    if (credentials.stream()
                            .noneMatch(held -> held.host().equals(host)
                                    && held.sha256().equals(sha256)
                                    && held.revokedAt() == null)) {
                        requirePlace(invitation, host);
                        credentials.forEach(held -> requireNoClash(held, invitation, host, sha256));
                        tables.hosts().join(invitation, host, sha256, Secrets.next());
                        tables.note(invitation.createdBy(), "join-host", host + " by invitation " + invitation.id());
                    }
                    return invitation;
                })
                .thenAccept(invitation -> LOG.info(
                        "Host {} has joined, by invitation {} from {}", host, invitation.id(), invitation.createdBy()));
    }

    public static Refusal lapsedInvitation() {
        return new Refusal(
                Refusal.Code.UNAUTHENTICATED,
                "The invitation has expired, was revoked, or is not one of this cluster's.",
                "Make another with drover host invite.");
    }

    private static void requirePlace(HostTables.Invitation invitation, String host) {
        if (invitation.host() != null && !invitation.host().equals(host)) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "The invitation is for " + invitation.host() + ", not for " + host + ".",
                            "Leave out --name, or make another with drover host invite.")
                    .exception();
        } else if (invitation.joined() >= invitation.hosts()) {
            throw new Refusal(
                            Refusal.Code.WRONG_STATE,
                            "The invitation is used up.",
                            "Make another with drover host invite; --hosts lets several join with one.")
                    .exception();
        }
    }

    private static void requireNoClash(
            HostTables.Credential held, HostTables.Invitation invitation, String host, String sha256) {
        boolean wouldReplace = held.host().equals(host) && invitation.host() == null;
        String remedy = "make its invitation with: drover host invite " + host;
        if (held.sha256().equals(sha256)) {
            throw new Refusal(
                            Refusal.Code.ALREADY_EXISTS,
                            "That credential was revoked, or is another host's.",
                            "Remove agent/credential from the agent's data directory, and start it again.")
                    .exception();
        } else if (wouldReplace && held.revokedAt() == null) {
            throw new Refusal(
                            Refusal.Code.ALREADY_EXISTS,
                            "A host named " + host + " has already joined.",
                            "Give this one another --name. If it is that host, or takes its place, " + remedy)
                    .exception();
        } else if (wouldReplace && requireNonNull(held.revokedAt()).isAfter(invitation.createdAt())) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "The host " + host + " was revoked after this invitation was made.",
                            "If it is to come back, " + remedy)
                    .exception();
        }
    }

    public boolean hasCredential(String host) {
        return tokens.index().hasCredential(host);
    }

    /** Completes with whether the host has ever joined. */
    public CompletableFuture<Boolean> revoke(Caller caller, String host) {
        return tokens.change(tables -> {
            boolean known = tables.hosts().revoke(host);
            if (known) {
                tables.note(caller.name(), "revoke-host", host);
            }
            return known;
        });
    }

    /** Needs no database. */
    public VoucherView vouch(Caller host, String account, boolean ordinary) {
        return tokens.index().vouch(host.name(), UserSpec.account(account), ordinary, Instant.now());
    }

    private static Stream<HostTables.Invitation> open(List<HostTables.Invitation> invitations) {
        return invitations.stream().filter(invitation -> invitation.joined() < invitation.hosts());
    }

    private static InvitationView view(HostTables.Invitation invitation, @Nullable String token) {
        return new InvitationView(
                Long.toString(invitation.id()),
                invitation.host(),
                invitation.hosts(),
                invitation.joined(),
                invitation.createdBy(),
                invitation.createdAt(),
                invitation.expiresAt(),
                token);
    }
}
