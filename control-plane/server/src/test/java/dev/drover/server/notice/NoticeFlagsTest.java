package dev.drover.server.notice;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.persistence.CannotStartException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class NoticeFlagsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --mail-operators ops                                                         | without --smtp-server
            --smtp-server mail                                                           | needs a --mail-domain
            --smtp-server mail:99999 --mail-domain a.org                                 | not a host and a port
            --smtp-server smtp://mail --mail-domain a.org                                | not a host and a port
            --smtp-server mail --mail-domain a.org --smtp-tls yes                        | Give auto, starttls
            --smtp-server mail --mail-domain a.org --smtp-user u                         | go together
            --smtp-server mail --mail-domain a.org --mail-operators a,b@                 | no mail address
            --webhook-url https://a.org                                                  | go together
            --webhook-url a.org/hook --webhook-secret-file /dev/null                     | not an http or https URL
            --webhook-url https://a.org --webhook-secret-file /dev/null                  | is empty
            --webhook-url https://a.org --webhook-secret-file /nonexistent               | cannot be read
            """)
    void flagsThatCannotWorkAreRefused(String flags, String words) {
        NoticeFlags given = CommandLine.populateCommand(new NoticeFlags(), flags.split(" ", -1));
        assertThatThrownBy(given::channels)
                .isInstanceOf(CannotStartException.class)
                .hasMessageContaining(words);
    }
}
