package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * What is to change of a VM. What is left out stays.
 *
 * @param router its cards may send from any MAC and address, from its next boot on. Only an operator may set it
 * @param owner only an operator may hand a VM over, which must be stopped and have no volumes
 * @param account the one that a new owner is to be charged to
 * @param boot like {@code machine} and {@code cpuModel}, it is as in the spec's {@code hardware}, and needs a stopped VM
 */
@RecordBuilder
public record VmChange(
        @Nullable Boolean router,
        @Nullable String name,
        @Nullable String owner,
        @Nullable String account,
        @Nullable String restart,
        @Nullable Boolean protect,
        @Nullable String boot,
        @Nullable String machine,
        @Nullable String cpuModel) {
    public VmChange checked() {
        Checks.require(
                !equals(VmChangeBuilder.builder().build()), "Nothing is to be set.", "Give a field, such as name.");
        Checks.require(account == null || owner != null, "account is given without owner.", "Name the owner too.");
        return this;
    }

    public boolean changesHardware() {
        return boot != null || machine != null || cpuModel != null;
    }
}
