package dev.drover.cli.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.classad.Ad;
import dev.drover.protocol.classad.Expression;
import dev.drover.protocol.classad.Value;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The translations, as the scheduler evaluates them. */
class SchedulingTest {
    private static final Ad HOST = Ad.builder()
            .put("Machine", "rack2-a.lab")
            .put("Cpus", 0.07)
            .put("TotalCpus", 8)
            .put("Memory", 1024)
            .put("RunningVms", 3)
            .put("cluster_id", 104)
            .put("qos", "Gold")
            .put("release", 22.04)
            .put("ssd", true)
            .build();

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
    NAME = "rack2-*"                             ; true
    NAME = "RACK2-*"                             ; false
    NAME = "ack2*"                               ; false
    NAME = "rack[1-3]-[!b].???"                  ; true
    NAME = "rack2.a*"                            ; false
    NAME = "rack[2"                              ; false
    NAME != "rack3*"                             ; true
    QOS = "gold"                                 ; false
    qos = "Gold"                                 ; true
    QOS != "Gold"                                ; false
    QOS > 1                                      ; false
    QOS != 1                                     ; false
    MISSING != 1                                 ; false
    MISSING != "a"                               ; false
    MISSING = "*"                                ; false
    !(MISSING = 1)                               ; true
    ! MISSING = 1 & QOS = "x"                    ; false
    ERROR = 1 | SSD = "true"                     ; true
    CLUSTER_ID = 104 | ID = 1 & ID = 2           ; false
    CLUSTER_ID = 104 | (ID = 1 & ID = 2)         ; true
    ID = 1 & ID = 2 | CLUSTER_ID = 0104          ; true
    CLUSTER_ID = "104" & CLUSTER_ID = "1*"       ; true
    CLUSTER_ID @> 104                            ; true
    RELEASE = "22.04" & RELEASE > 22             ; true
    FREE_CPU = 7 & MAX_CPU = 800 & FREE_CPU > -1 ; true
    FREE_MEM = 1048576                           ; true
    HYPERVISOR = "kvm"                           ; true
    """)
    void requirementsKeepOpenNebulasMeaning(String requirements, boolean allowed) {
        assertThat(evaluate("SCHED_REQUIREMENTS", requirements, "requirements")).isEqualTo(Value.of(allowed));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
    - RUNNING_VMS                 ; -3
    RUNNING_VMS / 2 * 4           ; 6
    1 + 2 * 3 - -1                ; 8
    (1 + 2) * 0.9                 ; 2
    MISSING + QOS + SSD + RELEASE ; 22
    """)
    void aRankIsCutOnlyAtTheEnd(String rank, long value) {
        assertThat(evaluate("RANK", rank, "rank")).isEqualTo(Value.of(value));
    }

    private static Value evaluate(String attribute, String text, String field) {
        Template template =
                TemplateTest.read(TemplateTest.BASE + attribute + " = \"" + text.replace("\"", "\\\"") + "\"");
        return Expression.parse(template.spec().text(field)).evaluate(Ad.EMPTY, HOST, Instant.EPOCH);
    }
}
