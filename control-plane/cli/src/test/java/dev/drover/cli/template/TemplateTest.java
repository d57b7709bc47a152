package dev.drover.cli.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.cli.terminal.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplateTest {
    static final String BASE = "CPU = 1 MEMORY = 64 DISK = [ IMAGE = a ]\n";

    @TempDir
    Path dir;

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
    NAME = my vm                                      ; 'vm' has no =
    MY-KEY = 1                                        ; 'MY-KEY' is not
    A = 1, B = 2                                      ; stray comma
    A = "open                                         ; quote that opens the value of A
    A = “x”                                           ; typographic quote
    A = [ B = 1, ]                                    ; comma after its last
    A = [ B = [ C = 1 ] ]                             ; do not nest
    A = [ B = 1                                       ; never closed
    VCPU = 1.5                                        ; VCPU is '1.5'
    NAME = [ A = 1 ]                                  ; NAME cannot be a vector
    NIC = office                                      ; NIC must be a vector
    SUBMIT_ON_HOLD = maybe                            ; YES or NO
    DISK = [ SOURCE = /a.img ]                        ; drover image add
    DISK = [ TYPE = fs ]                              ; with a SIZE
    DISK = [ TYPE = fs, SIZE = 9, FS = ext4 ]         ; DISK/FS asks for a file system
    DISK = [ IMAGE = b, TOTAL_IOPS_SEC = 9 ]          ; limit on I/O
    DISK = [IMAGE=b, TARGET=vdc] DISK = [IMAGE=c, TARGET=vdb] ; order of their targets
    NIC = [ NETWORK = n, MAC = 1 ]                    ; NIC/MAC
    NIC = [ NETWORK = n, IP = 1.2.3 ]                 ; NIC/IP
    NIC = [ NETWORK = n ] NIC_DEFAULT = [ FILTER = x ] ; NIC_DEFAULT/FILTER
    OS = [ ARCH = aarch64 ]                           ; OS/ARCH
    OS = [ BOOT = "nic0,disk0" ]                      ; OS/BOOT
    RAW = [ TYPE = kvm, DATA = "<x/>" ]               ; RAW passes
    HYPERVISOR = lxc                                  ; HYPERVISOR is 'lxc'
    USER_INPUTS = [ DB = "M|text|Which?" ]            ; --attribute DB=VALUE
    CONTEXT = [ A = "x $USER[TEMPLATE]" ]             ; uses $USER[TEMPLATE]
    CONTEXT = [ A = "$UNAME-1" ]                      ; uses $UNAME
    CONTEXT = [ A = $DB ]                             ; --attribute DB=VALUE
    CONTEXT = [ A = "$NIC[VLAN_ID]" ]                 ; uses $NIC[VLAN_ID]
    NIC = [NETWORK=n] CONTEXT = [A="$NETWORK[DNS, NETWORK_ID=3]"] ; no such NIC
    SCHED_REQUIREMENTS = "A >= 1"                     ; no ==, <= or >=
    SCHED_REQUIREMENTS = "(A = 1"                     ; ends where a )
    SCHED_REQUIREMENTS = "CURRENT_VMS != 4"           ; --anti-affinity
    SCHED_RANK = "A % 2"                              ; has '%'
    """)
    void aRefusalNamesTheLineAndTheFault(String line, String message) {
        assertThatThrownBy(() -> read(BASE + line))
                .isInstanceOf(Failure.class)
                .hasMessageStartingWith("t, line 2: ")
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
    MEMORY = 128                            ; MEMORY on line 1 stands
    VCPUS = 4                               ; Did you mean VCPU?
    MINE = [ A = 1 ]                        ; MINE is only kept
    DISK = [ IMAGE = b, TARGET = sdb ]      ; sees this one as vdb
    DISK = [ IMAGE = b, CACHE = none ]      ; DISK/CACHE is ignored
    NIC = [ NETWORK_ID = 3 ]                ; network named '3'
    CONTEXT = [ A = "cd $HOME" ]            ; uses $HOME
    SCHED_RANK = PRIORITY                   ; host label HOST PRIORITY=VALUE
    """)
    void whatIsHarmlessIsWarnedOf(String line, String message) {
        assertThat(read(BASE + line).warnings())
                .singleElement()
                .asString()
                .startsWith("t, line 2: ")
                .contains(message);
    }

    @Test
    void theHostsVariablesAreLeftAndTheOthersFilledIn() {
        Template template = read(BASE + """
        ROLE = db HYPERVISOR = kvm NIC = [ NETWORK = n ] USER_INPUTS = [ PORT = "O|number|Which?| |80" ]
        CONTEXT = [ A = "$vmid $ROLE $PORT $NIC[IP, NETWORK=\\"n\\"] \\$X", b = "$HYPERVISOR/$DISK[IMAGE]" ]""");

        assertThat(template.warnings()).isEmpty();
        assertThat(template.spec().object("context").fields())
                .isEqualTo(Map.of("A", "$vmid $ROLE $PORT $NIC[IP, NETWORK=\"n\"] \\$X", "B", "kvm/a"));
        assertThat(template.spec().object("attributes").fields()).isEqualTo(Map.of("ROLE", "db", "PORT", "80"));
    }

    @Test
    void bothFormsGiveOneSpec() {
        assertThat(read("""

        <?xml version="1.0" encoding="ISO-8859-1"?><!-- exported -->
        <TEMPLATE><cpu> 1 </cpu><MEMORY>64</MEMORY><DISK><IMAGE>a</IMAGE></DISK><NIC_ALIAS/>
        <CONTEXT><A><![CDATA[<é]]>&amp;"</A></CONTEXT></TEMPLATE>""")).isEqualTo(read(BASE + "CONTEXT = [ A = \"<é&\\\"\" ]"));
    }

    @Test
    void anEntityIsNeverResolved() throws IOException {
        Path secret = Files.writeString(dir.resolve("secret"), "hidden");

        assertThatThrownBy(() -> read("<!DOCTYPE TEMPLATE [<!ENTITY x SYSTEM '" + secret.toUri()
                        + "'>]><TEMPLATE><CPU>&x;</CPU></TEMPLATE>"))
                .hasMessageContaining("line 1: A template may have no DOCTYPE")
                .hasMessageNotContaining("hidden");
    }

    @Test
    void sizeAndNestingAreBounded() {
        assertThatThrownBy(() -> read("<TEMPLATE>" + "<A>".repeat(50_000))).hasMessageContaining("do not nest");
        assertThatThrownBy(() -> read(BASE + "#".repeat(1 << 18))).hasMessageContaining("over 256 KiB");
        assertThatThrownBy(() -> read(BASE + "A=1 ".repeat(2000))).hasMessageContaining("over 2000 attributes");
        assertThatThrownBy(() -> read(BASE + "RANK = " + "(".repeat(4000))).hasMessageContaining("too large");
        assertThatThrownBy(() -> read(BASE + "REQUIREMENTS = " + "!".repeat(4000)))
                .hasMessageContaining("too large");
        assertThatThrownBy(() -> read(BASE + "V = [ A = " + "x".repeat(99_999) + " ] CONTEXT = [ A = \""
                        + "$V[A]".repeat(20_000) + "\" ]"))
                .hasMessageContaining("takes the context over");
    }

    static Template read(String text) {
        return Template.read("t", text, new Overrides(Set.of(), Set.of(), List.of()));
    }
}
