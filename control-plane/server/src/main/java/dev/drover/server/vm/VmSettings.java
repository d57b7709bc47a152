package dev.drover.server.vm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.vm.HardwareSpec;
import dev.drover.protocol.api.vm.HardwareSpecBuilder;
import dev.drover.protocol.api.vm.VmChange;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import dev.drover.server.entity.Decision;
import dev.drover.server.entity.Payer;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;

/** The rules for {@code vm set}. */
record VmSettings(Vm vm, Instant now) {
    Decision set(VmChange change) {
        VmSpec next = changed(vm.spec(), change).checked();
        boolean handsOver = change.owner() != null && !new Payer(change.owner(), change.account()).equals(vm.payer());
        boolean reroutes = change.router() != null
                && vm.blueprint().nics().stream()
                        .anyMatch(nic -> !nic.equals(nic.asRouter(requireNonNull(change.router()))));
        if (vm.life().isBeingDeleted() || (vm.underWay() != null && (reroutes || handsOver))) {
            return vm.refuse("Wait until it has settled.");
        } else if ((handsOver || !Objects.equals(next.hardware(), vm.spec().hardware())) && !vm.isIdle()) {
            return vm.refuse("Stop it first.");
        } else if (handsOver && !vm.blueprint().volumes().isEmpty()) {
            return Decision.refuse(
                    Refusal.Code.IN_USE,
                    "VM " + vm.id() + " has volumes of " + vm.owner() + "'s.",
                    "Detach them first.");
        }
        return (reroutes
                        ? Decision.record(new VmEvent.RouterSet(requireNonNull(change.router()), now))
                        : Decision.NOTHING)
                .and(
                        handsOver || !next.equals(vm.spec())
                                ? Decision.record(new VmEvent.Changed(change, now))
                                : Decision.NOTHING);
    }

    static VmSpec changed(VmSpec spec, VmChange change) {
        VmSpecBuilder next = VmSpecBuilder.builder(spec);
        Optional.ofNullable(change.name()).ifPresent(next::name);
        Optional.ofNullable(change.restart()).ifPresent(next::restart);
        Optional.ofNullable(change.protect()).ifPresent(on -> next.protect(on ? true : null));
        if (change.owner() != null) {
            // Notices would still go to the last owner.
            next.account(change.account()).notices(null).reservation(null);
        }
        if (change.changesHardware()) {
            HardwareSpecBuilder hardware =
                    HardwareSpecBuilder.builder(requireNonNullElse(spec.hardware(), HardwareSpec.UNSTATED));
            Optional.ofNullable(change.boot()).ifPresent(hardware::boot);
            Optional.ofNullable(change.machine()).ifPresent(hardware::machine);
            Optional.ofNullable(change.cpuModel()).ifPresent(hardware::cpuModel);
            next.hardware(hardware.build().checked());
        }
        return next.build();
    }
}
