package dev.drover.cli.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.cli.client.Document;
import dev.drover.cli.client.JsonText;
import dev.drover.cli.terminal.Failure;
import dev.drover.protocol.api.request.RequestReader;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.classad.Expression;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged template is accepted or refused with a remedy, and nothing else. */
class FuzzTest {
    private static final int ROUNDS = 3000;
    private static final List<String> PIECES = List.of(
            "\"",
            "\\\"",
            "\\",
            "[",
            "]",
            ",",
            "=",
            "#",
            "\n",
            " ",
            "$",
            "(",
            ")",
            "!",
            "&",
            "|",
            "*",
            "-",
            "<",
            ">",
            "/",
            ".",
            "0",
            "99999999999999999999",
            "é",
            "😀",
            "\t",
            "\r",
            "\033",
            "<A>",
            "</A>",
            "&#0;",
            "<![CDATA[",
            "<!DOCTYPE a>",
            "[:alpha:]",
            "[z-a]",
            "$NIC[",
            "DISK",
            " TRUE ");

    @ParameterizedTest
    @ValueSource(strings = {"""
    NAME = "a" CPU = 0.5 MEMORY = 64 # note
    DISK = [ IMAGE = a, SIZE = 9, TARGET = vda ] DISK = [ TYPE = swap, SIZE = 1 ]
    NIC = [ NETWORK = n, IP = 10.0.0.1 ] OS = [ BOOT = disk0 ] USER_INPUTS = [ X = "O|text|?| |y" ]
    CONTEXT = [ A = "$NAME $X $NIC[IP, NETWORK=\\"n\\"] $DISK[SIZE, IMAGE=a]" ]""", """
    CPU=1 MEMORY=2 DISK=[IMAGE=a]
    REQUIREMENTS="!(NAME = \\"r[1-3]?-*\\" | A != \\"1.5\\") & FREE_CPU > -5.5 | B @> 2 & C = \\"[!a]*\\""
    RANK="-(FREE_CPU / 2.5 + A) * 3 - RUNNING_VMS\"""", """
    <?xml version="1.0"?><TEMPLATE><CPU>1</CPU><MEMORY><![CDATA[64]]></MEMORY>
    <DISK><IMAGE>a</IMAGE></DISK><CONTEXT><A>$VMID &amp; b</A></CONTEXT></TEMPLATE>"""})
    void damageIsAcceptedOrRefusedClearly(String whole) {
        Random random = new Random(whole.length());
        int accepted = 0;
        for (int round = 0; round < ROUNDS; round++) {
            StringBuilder text = new StringBuilder(whole);
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(text.length());
                text.replace(
                        at,
                        at + random.nextInt(4),
                        random.nextInt(4) == 0 ? "" : PIECES.get(random.nextInt(PIECES.size())));
            }
            accepted += accepts(text.toString()) ? 1 : 0;
        }
        assertThat(accepted).isStrictlyBetween(0, ROUNDS);
    }

    private static boolean accepts(String text) {
        try {
            Document spec = TemplateTest.read(text).spec();
            VmSpec read = RequestReader.read(JsonText.compact(spec).getBytes(UTF_8), VmSpec.class);
            Stream.of(read.requirements(), read.rank())
                    .filter(Objects::nonNull)
                    .forEach(expression -> assertThat(
                                    Expression.parse(expression).faults())
                            .as(text)
                            .isEmpty());
            return true;
        } catch (Failure e) {
            assertThat(e.getMessage()).as(text).matches("(?s)t(, line \\d+)?: .{20,500}\\.");
            return false;
        } catch (RuntimeException e) {
            throw new AssertionError(text, e);
        }
    }
}
