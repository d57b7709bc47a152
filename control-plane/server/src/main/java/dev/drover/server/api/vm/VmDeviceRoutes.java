package dev.drover.server.api.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.Blueprint;
import dev.drover.protocol.agent.DevicesBuilder;
import dev.drover.protocol.agent.Firewall;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import dev.drover.protocol.api.vm.CdromSpec;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.NicView;
import dev.drover.protocol.api.vm.VmChange;
import dev.drover.protocol.api.vm.VmChangeBuilder;
import dev.drover.protocol.api.vm.VmFirewalls;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.protocol.api.vm.VmSpecBuilder;
import dev.drover.protocol.api.vm.VmView;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.vm.Vm;
import dev.drover.server.vm.VmCommand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The routes that change what a VM is and has. A change of devices is an operation, which may be over by the answer. */
public record VmDeviceRoutes(VmRoutes vms, VmOperationRoutes operations, VmClaims claims, SiteRules rules)
        implements Resource {
    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("alterVm", "POST /v1/vms/{id}/alter", Access.USER)
                        .summary("Rename, hand over or protect a VM, or change how it restarts and boots")
                        .takes(Body.json(VmChange.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::set),
                Route.of("attachDisk", "POST /v1/vms/{id}/disks", Access.USER)
                        .summary("Give a VM another disk, or a volume")
                        .takes(Body.json(DiskSpec.class))
                        .withIdempotencyKey()
                        .gives(200, Body.json(VmView.class))
                        .to(this::attachDisk),
                Route.of("detachDisk", "DELETE /v1/vms/{id}/disks/{number}", Access.USER)
                        .summary("Take a volume from a VM, or delete one of its own disks")
                        .query(Parameter.DELETE)
                        .withIdempotencyKey()
                        .gives(200, Body.json(VmView.class))
                        .to(this::detachDisk),
                Route.of("attachNic", "POST /v1/vms/{id}/nics", Access.USER)
                        .summary("Give a VM another network card")
                        .takes(Body.json(NicSpec.class))
                        .withIdempotencyKey()
                        .gives(200, Body.json(VmView.class))
                        .to(this::attachNic),
                Route.of("detachNic", "DELETE /v1/vms/{id}/nics/{mac}", Access.USER)
                        .summary("Take a network card from a VM")
                        .withIdempotencyKey()
                        .gives(200, Body.json(VmView.class))
                        .to(this::detachNic),
                Route.of("setCdrom", "PUT /v1/vms/{id}/cdroms/{number}", Access.USER)
                        .summary("Put a CD in a drive, or with no image eject it")
                        .takes(Body.json(CdromSpec.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::setCdrom),
                Route.of("setVmFirewalls", "PUT /v1/vms/{id}/firewalls", Access.USER)
                        .summary("Put all of a VM's cards behind these firewalls, and no others")
                        .takes(Body.json(VmFirewalls.class))
                        .gives(200, Body.json(VmView.class))
                        .to(this::setFirewalls));
    }

    private CompletableFuture<VmView> set(Call call) {
        VmChange change = call.body(VmChange.class).checked();
        String owner = change.owner();
        if ((owner != null || change.router() != null) && !call.caller().isAtLeast(Role.OPERATOR)) {
            throw new Refusal(
                            Refusal.Code.FORBIDDEN,
                            "Only an operator may hand a VM over, or make it a router.",
                            "Ask one.")
                    .exception();
        } else if (owner == null) {
            return vms.act(call, new VmCommand.Set(change));
        }
        UserList.checkUser(owner);
        return vms.own(call)
                .thenCompose(vm -> rules.requireUser(owner)
                        .thenCompose(known -> rules.admission(owner, call.caller()))
                        .thenApply(admission -> admission.of(VmSpecBuilder.builder(vm.spec())
                                .account(change.account())
                                .reservation(null)
                                .build()))
                        .thenCompose(admitted -> claims.transfer(
                                vm,
                                owner,
                                vm.blueprint().datastore(),
                                new VmCommand.Set(VmChangeBuilder.builder(change)
                                        .account(admitted.account())
                                        .build())))
                        .thenCompose(command -> vms.act(call, vm, command)));
    }

    private CompletableFuture<VmView> attachDisk(Call call) {
        DiskSpec disk = call.body(DiskSpec.class).checked();
        return change(call, "attach " + (disk.volume() == null ? "a disk" : "the volume " + disk.volume()), vm -> {
            SortedMap<Integer, DiskSpec> disks = vm.spec().numberedDisks();
            Checks.require(
                    vm.spec().volumes().noneMatch(name -> name.equals(disk.volume())),
                    "VM " + vm.id() + " has that volume already.",
                    "See drover vm disk list.");
            int free = IntStream.iterate(0, number -> number + 1)
                    .filter(number -> !disks.containsKey(number))
                    .findFirst()
                    .orElseThrow();
            DiskSpec added = disk.numbered(requireNonNullElse(disk.number(), Math.min(free, VmSpec.MOST_DISKS - 1)));
            return with(
                    vm,
                    spec -> spec.disks(Stream.concat(disks.values().stream(), Stream.of(added))
                            .toList()));
        });
    }

    private CompletableFuture<VmView> detachDisk(Call call) {
        int number = (int) Call.number("The disk's number", call.path("number"), 0, VmSpec.MOST_DISKS - 1);
        Checks.require(
                number > 0,
                "A VM boots from disk 0, and cannot be without it.",
                "Delete the VM instead; its volumes stay.");
        return change(call, "detach disk " + number, vm -> {
            vm.noSuchDisk(number).ifPresent(refusal -> {
                throw refusal.exception();
            });
            SortedMap<Integer, DiskSpec> disks = vm.spec().numberedDisks();
            Checks.require(
                    requireNonNull(disks.remove(number)).volume() != null || call.flag(Parameter.DELETE, false),
                    "Disk " + number + " is no volume, so its data would be deleted.",
                    "Give --delete if that is meant.");
            return with(vm, spec -> spec.disks(List.copyOf(disks.values())));
        });
    }

    private CompletableFuture<VmView> attachNic(Call call) {
        NicSpec card = call.body(NicSpec.class).checked();
        return change(call, "attach a card on " + card.network(), vm -> {
            // So that a second card is no way round the first one's firewalls.
            NicSpec added = card.firewalls() != null
                    ? card
                    : card.behind(vm.blueprint().firewalls().stream()
                            .map(Firewall::name)
                            .toList());
            return with(
                    vm,
                    spec -> spec.nics(Stream.concat(vm.spec().cards().stream(), Stream.of(added))
                            .toList()));
        });
    }

    private CompletableFuture<VmView> detachNic(Call call) {
        String mac = NicSpec.checkedMac(call.path("mac"));
        return change(call, "detach the card " + mac, vm -> {
            List<NicView> nics = new ArrayList<>(vm.blueprint().nics());
            List<NicSpec> cards = new ArrayList<>(vm.spec().cards());
            int place = nics.stream().map(NicView::mac).toList().indexOf(mac);
            if (place < 0) {
                throw Responses.notFound("card of this VM with the MAC", mac, "See drover vm show " + vm.id() + ".");
            }
            nics.remove(place);
            cards.remove(place);
            return vm.blueprint()
                    .with(DevicesBuilder.builder(vm.blueprint().devices())
                            .nics(nics)
                            .cards(cards)
                            .build());
        });
    }

    private CompletableFuture<VmView> setCdrom(Call call) {
        int number = (int) Call.number("The drive's number", call.path("number"), 0, VmSpec.MOST_CDROMS - 1);
        CdromSpec drive = call.body(CdromSpec.class).checked();
        return change(call, drive.image() == null ? "eject the CD" : "insert " + drive.image(), vm -> {
            List<CdromSpec> drives = new ArrayList<>(vm.spec().drives());
            drives.addAll(Collections.nCopies(Math.max(0, number + 1 - drives.size()), CdromSpec.EMPTY));
            drives.set(number, drive);
            return with(vm, spec -> spec.cdroms(drives));
        });
    }

    private CompletableFuture<VmView> setFirewalls(Call call) {
        List<String> names = call.body(VmFirewalls.class).firewalls();
        Checks.require(names != null, "firewalls is missing.", "Give a list of names, which may be empty.");
        return change(call, "set its firewalls", vm -> {
            if (vm.spec().cards().isEmpty()) {
                Checks.require(names.isEmpty(), "VM " + vm.id() + " has no card.", "Attach one with its firewalls.");
                return vm.blueprint()
                        .with(DevicesBuilder.builder(vm.blueprint().devices())
                                .firewalls(List.of())
                                .build());
            }
            return with(
                    vm,
                    spec -> spec.nics(vm.spec().cards().stream()
                            .map(card -> card.behind(names))
                            .toList()));
        });
    }

    private static Blueprint with(Vm vm, UnaryOperator<VmSpecBuilder> edit) {
        return vm.blueprint()
                .with(edit.apply(VmSpecBuilder.builder(vm.spec())).build().checked());
    }

    private CompletableFuture<VmView> change(Call call, String what, Function<Vm, Blueprint> wanted) {
        String key = call.header("Idempotency-Key")
                .map(given -> UUID.nameUUIDFromBytes((given + " " + what).getBytes(UTF_8))
                        .toString())
                .orElse(null);
        return vms.own(call)
                .thenCompose(vm -> vm.hasBeenAsked(key)
                        ? completedFuture(vm.view(null))
                        : operations
                                .requireHost(vm.current() == null ? null : vm.placement())
                                .thenCompose(up -> claims.change(vm, wanted.apply(vm), what, key))
                                .thenCompose(command -> vms.act(call, vm, command)));
    }
}
