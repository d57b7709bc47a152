package dev.drover.agent.libvirt;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LibvirtLibraryTest {
    /** No state, being shut down, and crashed. */
    @ParameterizedTest
    @ValueSource(ints = {0, 4, 6})
    void aDomainOnItsWayOutIsNotTakenToRun(int state) {
        assertThat(LibvirtLibrary.state(state, 0)).isEqualTo(Hypervisor.State.HALTED);
        assertThat(LibvirtLibrary.state(1, 0)).isEqualTo(Hypervisor.State.RUNNING);
    }
}
