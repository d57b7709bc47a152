package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.HostTables;
import dev.drover.persistence.UserTables;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.VoucherView;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Whom each token stands for, by one reading of the tables. Most tokens are rows. A voucher, which a host gets for one
 * of its Unix accounts, is signed instead, with a key that lasts only as long as the host's credential; its role is
 * looked up at each use.
 */
final class TokenIndex {
    private static final Duration VOUCHER_LIFETIME = Duration.ofMinutes(10);
    private static final Instant NEVER = Instant.parse("9999-12-31T23:59:59Z");
    private static final Pattern VOUCHER =
            Pattern.compile("drs_((?:[0-9a-f]{2})+)_((?:[0-9a-f]{2})+)_(\\d{1,12})_[\\w-]+");
    private static final int LONGEST_VOUCHER = 512;

    private final UserTables.Contents contents;
    /** How far this server's clock is ahead of the database's, by which every expiry is set. */
    private final Duration skew;

    private final Map<String, UserTables.User> users = new HashMap<>();
    private final Set<String> shutOut = new HashSet<>();
    private final Map<String, String> signingKeys = new HashMap<>();
    private final Map<String, Pass> byHash = new HashMap<>();
    private final Map<String, UserTables.Login> sessions = new HashMap<>();

    /** The expiry is by this server's clock. */
    record Pass(Caller caller, Instant expiry) {}

    TokenIndex(UserTables.Contents contents, Instant now) {
        this.contents = contents;
        skew = Duration.between(contents.at(), now);
        contents.users().forEach(user -> users.put(user.name(), user));
        contents.shutOut().forEach(account -> shutOut.add(account.name()));
        for (UserTables.Token token : contents.tokens()) {
            UserTables.User user = users.get(token.user());
            if (user != null) {
                add(
                        token.sha256(),
                        new Caller(Caller.Kind.USER, user.name(), Role.named(user.role())),
                        token.expiresAt());
            }
        }
        for (HostTables.Invitation invitation : contents.invitations()) {
            add(
                    invitation.sha256(),
                    new Caller(Caller.Kind.INVITED, Long.toString(invitation.id()), null),
                    invitation.expiresAt());
        }
        for (UserTables.Login login : contents.logins()) {
            if (login.session()) {
                sessions.put(login.sha256(), login);
            } else {
                add(login.sha256(), new Caller(Caller.Kind.LOGIN, Long.toString(login.id()), null), login.expiresAt());
            }
        }
        // Last, because a host chooses its own hash, and must not displace another's token with it.
        for (HostTables.Credential credential : contents.credentials()) {
            if (credential.revokedAt() == null) {
                add(credential.sha256(), new Caller(Caller.Kind.HOST, credential.host(), null), null);
                signingKeys.put(credential.host(), credential.signingKey());
            }
        }
    }

    private void add(String sha256, Caller caller, @Nullable Instant expiresAt) {
        byHash.putIfAbsent(sha256, new Pass(caller, expiresAt == null ? NEVER : expiresAt.plus(skew)));
    }

    UserTables.Contents contents() {
        return contents;
    }

    boolean hasCredential(String host) {
        return signingKeys.containsKey(host);
    }

    /** Whether a time by the database's clock is still to come. */
    boolean isAhead(Instant time, Instant now) {
        return now.isBefore(time.plus(skew));
    }

    Optional<Pass> of(String token, Instant now) {
        String hash = Secrets.hash(token);
        return Optional.ofNullable(byHash.get(hash))
                .or(() -> Optional.ofNullable(sessions.get(hash)).flatMap(this::ofSession))
                .or(() -> ofVoucher(token))
                .filter(pass -> now.isBefore(pass.expiry()));
    }

    /** It outlasts the voucher that it came from, and ends with all else that would have ended that. */
    private Optional<Pass> ofSession(UserTables.Login session) {
        return voucherBehind(session)
                .map(voucher -> new Pass(voucher.caller(), session.expiresAt().plus(skew)));
    }

    /** Whether or not it has expired. */
    Optional<Pass> voucherBehind(UserTables.Login login) {
        return signAgain(requireNonNull(login.claim()))
                .filter(voucher -> Secrets.hash(voucher).equals(login.makerSha256()))
                .flatMap(this::ofVoucher);
    }

    boolean wasAddedByAdmin(String account) {
        UserTables.User user = users.get(account);
        return user != null && user.wasAddedByAdmin();
    }

    /** Those that the identity provider gave at a sign-in that still lasts. */
    List<String> groupsOf(String account, Instant now) {
        return Optional.ofNullable(users.get(account))
                .map(UserTables.User::signIn)
                .filter(last -> isAhead(last.until(), now))
                .map(UserTables.SignIn::groups)
                .orElse(List.of());
    }

    /** Empty for an account that is no user's. */
    Optional<Role> roleOf(String account) {
        return Optional.ofNullable(users.get(account)).map(user -> Role.named(user.role()));
    }

    /** An account is not ordinary if its host has it as a system account, or as expired. */
    VoucherView vouch(String host, String account, boolean ordinary, Instant now) {
        if (!mayBeVouchedFor(host, account) || !(ordinary || wasAddedByAdmin(account))) {
            throw refusal(host, account).exception();
        }
        long expiry = now.minus(skew).plus(VOUCHER_LIFETIME).getEpochSecond();
        return new VoucherView(
                voucher(host, account, expiry)
                        .orElseThrow(() -> new Refusal(
                                        Refusal.Code.UNAUTHENTICATED,
                                        "The host's credential was revoked.",
                                        "Invite the host again.")
                                .exception()),
                Instant.ofEpochSecond(expiry));
    }

    /** A voucher without its signature: the host, the account and the expiry, which are no secret. */
    static String claimOf(String voucher) {
        Matcher parts = VOUCHER.matcher(voucher);
        if (!parts.matches()) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "A session that came from a host's socket cannot make another.",
                            "Run drover console on that host.")
                    .exception();
        }
        return String.join("_", parts.group(1), parts.group(2), parts.group(3));
    }

    private Optional<String> signAgain(String claim) {
        String[] parts = claim.split("_", -1);
        return voucher(fromHex(parts[0]), fromHex(parts[1]), Long.parseLong(parts[2]));
    }

    private boolean mayBeVouchedFor(String host, String account) {
        UserTables.User user = users.get(account);
        return !shutOut.contains(account)
                && (user == null
                        ? !account.equals("root")
                        : user.hosts() == null || user.hosts().contains(host));
    }

    private Refusal refusal(String host, String account) {
        UserTables.User user = users.get(account);
        boolean root = account.equals("root");
        List<String> named = user == null ? null : user.hosts();
        String cause = root
                ? "Root gets no token from a host unless it is allowed there, since its jobs would run as root on every host."
                : "The Unix account '" + account
                        + (shutOut.contains(account)
                                ? "' is shut out."
                                : named != null
                                        ? "' gets no token from " + host
                                                + ", as it runs a server or is kept to other hosts."
                                        : "' is a system account, or has expired.");
        String hosts = Stream.concat(requireNonNullElse(named, List.<String>of()).stream(), Stream.of(host))
                .distinct()
                .collect(Collectors.joining(","));
        return new Refusal(
                Refusal.Code.FORBIDDEN,
                cause,
                "Use a token of your own, or ask an admin to run: drover user add " + account
                        + (user == null ? "" : " --role " + user.role()) + (root ? " --allow-root" : "")
                        + (root || named != null ? " --hosts " + hosts : ""));
    }

    private Optional<Pass> ofVoucher(String token) {
        Matcher parts = VOUCHER.matcher(token);
        if (token.length() > LONGEST_VOUCHER || !parts.matches()) {
            return Optional.empty();
        }
        String account = fromHex(parts.group(2));
        long expiry = Long.parseLong(parts.group(3));
        return voucher(fromHex(parts.group(1)), account, expiry)
                .filter(right -> MessageDigest.isEqual(right.getBytes(UTF_8), token.getBytes(UTF_8))
                        && mayBeVouchedFor(fromHex(parts.group(1)), account))
                .map(right -> new Pass(
                        new Caller(Caller.Kind.VOUCHED, account, vouchedRole(account)),
                        Instant.ofEpochSecond(expiry).plus(skew)));
    }

    private Role vouchedRole(String account) {
        UserTables.User user = users.get(account);
        return user != null && Role.named(user.role()) == Role.VIEWER ? Role.VIEWER : Role.USER;
    }

    /** The signature covers when the user was added, so that a later user of that name does not bring it back. */
    private Optional<String> voucher(String host, String account, long expiry) {
        String claim = "drs_" + toHex(host) + "_" + toHex(account) + "_" + expiry + "_";
        UserTables.User user = users.get(account);
        return Optional.ofNullable(signingKeys.get(host))
                .map(key -> claim
                        + sign(key, claim + (user == null ? "" : user.addedAt().toString())));
    }

    private static String sign(String key, String text) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key.getBytes(UTF_8), mac.getAlgorithm()));
            return Base64.getUrlEncoder().withoutPadding().encodeToString(mac.doFinal(text.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has HMAC-SHA256", e);
        }
    }

    private static String toHex(String text) {
        return HexFormat.of().formatHex(text.getBytes(UTF_8));
    }

    private static String fromHex(String hex) {
        return new String(HexFormat.of().parseHex(hex), UTF_8);
    }
}
