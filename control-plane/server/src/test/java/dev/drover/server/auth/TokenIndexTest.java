package dev.drover.server.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.persistence.HostTables;
import dev.drover.persistence.UserTables;
import dev.drover.protocol.Secrets;
import dev.drover.protocol.api.user.Role;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TokenIndexTest {
    private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");
    private static final HostTables.Credential H1 = new HostTables.Credential("h1", Secrets.hash("one"), "key1", null);
    private static final UserTables.User ADA = new UserTables.User("ada", "admin", NOON, null, null);

    private static TokenIndex passes(
            Instant now, HostTables.Credential host, List<String> shutOut, UserTables.User... users) {
        return new TokenIndex(
                new UserTables.Contents(
                        List.of(users),
                        List.of(),
                        shutOut.stream()
                                .map(name -> new UserTables.ShutOut(name, NOON))
                                .toList(),
                        List.of(),
                        List.of(host),
                        List.of(),
                        NOON),
                now);
    }

    private static Optional<Role> role(TokenIndex passes, String token, Instant now) {
        return passes.of(token, now).map(pass -> pass.caller().role());
    }

    @Test
    void aVoucherHasTheUserRoleAtMost() {
        TokenIndex passes = passes(NOON, H1, List.of(), ADA, new UserTables.User("vic", "viewer", NOON, null, null));

        assertThat(Stream.of("ada", "vic", "never-added")
                        .map(name -> role(
                                        passes,
                                        passes.vouch("h1", name, true, NOON).token(),
                                        NOON)
                                .orElseThrow()))
                .containsExactly(Role.USER, Role.VIEWER, Role.USER);
        assertThatThrownBy(() -> passes.vouch("h1", "root", true, NOON)).hasMessageContaining("--allow-root");
    }

    @Test
    void aVoucherLastsTenMinutesWhateverTheServersClocksSay() {
        String token =
                passes(NOON, H1, List.of()).vouch("h1", "bob", true, NOON).token();
        Instant fast = NOON.plusSeconds(3600);
        TokenIndex other = passes(fast, H1, List.of());

        assertThat(role(other, token, fast.plusSeconds(599))).isPresent();
        assertThat(role(other, token, fast.plusSeconds(600))).isEmpty();
    }

    @Test
    void aVoucherEndsWithItsHostsCredentialOrItsUser() {
        String token =
                passes(NOON, H1, List.of(), ADA).vouch("h1", "ada", true, NOON).token();

        assertThat(List.of(
                        passes(NOON, new HostTables.Credential("h1", H1.sha256(), "key1", NOON), List.of(), ADA),
                        passes(NOON, new HostTables.Credential("h1", H1.sha256(), "key2", null), List.of(), ADA),
                        passes(NOON, H1, List.of("ada"), ADA),
                        passes(NOON, H1, List.of()),
                        passes(
                                NOON,
                                H1,
                                List.of(),
                                new UserTables.User("ada", "admin", NOON.plusSeconds(1), null, null))))
                .allSatisfy(later -> assertThat(later.of(token, NOON)).isEmpty());
    }

    @Test
    void aVoucherWithAnyCharacterChangedIsNobodys() {
        TokenIndex passes = passes(NOON, H1, List.of());
        String token = passes.vouch("h1", "bob", true, NOON).token();

        for (int i = 0; i < token.length(); i++) {
            String changed = token.substring(0, i) + (token.charAt(i) == '7' ? '6' : '7') + token.substring(i + 1);
            assertThat(passes.of(changed, NOON)).as(changed).isEmpty();
        }
    }
}
