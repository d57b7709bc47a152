package dev.drover.protocol.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Secrets;
import java.util.List;
import org.junit.jupiter.api.Test;

class JoinTokenTest {
    private static final JoinToken TOKEN = new JoinToken(
            "0c-1",
            "node7.example.org",
            List.of("https://one:7420", "https://two:7420"),
            List.of("+/+/AA==", "AQID"),
            Secrets.next());

    @Test
    void isOneShellWordThatSurvivesAnEditor() {
        String text = TOKEN.text();
        JoinToken bare = new JoinToken("c", null, List.of("http://127.0.0.1:1"), List.of(), Secrets.next());

        assertThat(text).matches("[\\w.,-]+");
        assertThat(JoinToken.parse("\uFEFF" + text.substring(0, 40) + "\r\n" + text.substring(40) + "\r\n\r\n"))
                .isEqualTo(TOKEN);
        assertThat(JoinToken.parse(bare.text())).isEqualTo(bare);
        assertThat(TOKEN.toString()).doesNotContain(TOKEN.secret());
    }

    @Test
    void oneThatIsCutShortIsRefusedWithoutBeingQuoted() {
        for (int length = 0; length < TOKEN.text().length(); length++) {
            String part = TOKEN.text().substring(0, length);
            assertThatThrownBy(() -> JoinToken.parse(part))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageContaining("damaged")
                    .hasMessageNotContaining("drv_");
        }
    }
}
