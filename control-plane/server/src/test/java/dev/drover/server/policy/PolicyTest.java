package dev.drover.server.policy;

import static dev.drover.server.Given.after;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Load;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.agent.LoadSample;
import dev.drover.protocol.api.host.PolicySpec;
import dev.drover.protocol.api.host.Setting;
import dev.drover.server.Given;
import dev.drover.server.entity.Command;
import dev.drover.server.entity.State;
import dev.drover.server.policy.assignment.Policies;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
    private static Command put(String target) {
        return new Policies.Put(target, "dedicated", Given.policy("START=false"), "ann");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            SUSPNED=true                     ; SUSPNED
            START=KeyboardIdle >             ; column 15
            START=                           ; column 1
            START=KeybordIdle > 60           ; keybordidle
            START=TARGET.KeyboardIdle > 5    ; TARGET.KeyboardIdle
            IS_OWNER=RequestCpus > 1         ; requestcpus
            START=SlotID > 1                 ; slot 1
            START=isTrue(1)                  ; isTrue
            START=regexp("(", Owner)         ; regexp
            START="yes"                      ; typical slot
            PREEMPT=Activity > 5             ; PREEMPT is error
            START=IS_OWNER                   ; read each other
            MaxJobRetirementTime="1h"        ; typical slot
            """)
    void aBrokenPolicyIsRefusedByName(String setting, String cause) {
        assertThatThrownBy(() -> Given.policy(setting))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aSettingInAnyCaseReplacesThePresets() {
        Policy policy = PolicyReader.read(new PolicySpec("Desktop", Map.of("start", " true\r\n")));
        assertThat(policy.expressions()).containsOnlyKeys("START", "SUSPEND", "CONTINUE", "PREEMPT");
        assertThat(policy.expression(Setting.START)).hasToString("true");
    }

    @Test
    void aHostsOwnPolicyBeatsItsLabelsWhichBeatTheDefault() {
        TreeMap<String, String> labels = new TreeMap<>(Map.of("desk", "true", "room", "lab"));
        State book = after(Policies.EMPTY, put("label:room=office"), put("host:other"));
        for (String target : List.of("default", "label:room", "label:room=lab", "label:desk", "host:h")) {
            book = after(book, put(target));
            assertThat(((Policies) book).adoption("h", labels).target()).isEqualTo(target);
        }
    }

    @Test
    void theBookAnswersEveryCommandInEveryState() {
        Map<String, Command> commands = Map.of(
                "put",
                put("default"),
                "remove",
                new Policies.Remove("default"),
                "consult",
                new Policies.Consult("h", new TreeMap<>()));
        Given.covers(commands, Set.of(), Policies.Request.class);
        Given.table(Map.of("empty", Policies.EMPTY, "written", after(Policies.EMPTY, put("default"))), commands, """
                -       empty written
                put     =     .
                remove  .     =
                consult .     .
                """);
    }

    @Test
    void theOwnersSpellsAreCountedInSamples() {
        OwnerActivity owner = OwnerActivity.NONE;
        List<List<Long>> spells = new ArrayList<>();
        for (double load : new double[] {0.3, 0.1, 0.4, 0.5, 2, 0}) {
            owner = owner.next(new LoadSample(Load.NONE, Load.NONE, new Load(0, load), 0, 0, 0, List.of()));
            spells.add(List.of(owner.idleSeconds(), owner.busySeconds()));
        }
        assertThat(spells).hasToString("[[2, 0], [4, 0], [0, 0], [0, 2], [0, 4], [2, 0]]");
    }
}
