package dev.drover.server.inventory;

import static java.util.Objects.requireNonNullElse;

import dev.drover.persistence.Inventory;
import dev.drover.persistence.VolumeTable;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.agent.VolumeFile;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.storage.VolumeSpec;
import dev.drover.protocol.api.storage.VolumeView;
import dev.drover.protocol.api.vm.VmSpec;
import java.security.SecureRandom;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules for one user's volumes, within one transaction. */
public record Volumes(Inventory.Tables tables, String owner) {
    private static final int MOST_EACH = 10_000;
    private static final SecureRandom IDS = new SecureRandom();

    /** Adding the same one again changes nothing. Its file is made when a VM first gets it. */
    public VolumeTable.Volume add(VolumeSpec spec) {
        String datastore = requireNonNullElse(spec.datastore(), VmSpec.LOCAL);
        if (tables.volumes().add(IDS.nextLong() >>> 1, spec.name(), owner, datastore, spec.sizeBytes())) {
            if (tables.volumes().countOf(owner) > MOST_EACH) {
                throw new Refusal(
                                Refusal.Code.OVER_LIMIT,
                                owner + " may have at most " + MOST_EACH + " volumes.",
                                "Delete some.")
                        .exception();
            }
            tables.note(owner, "add-volume", spec.name());
        }
        VolumeTable.Volume volume = named(spec.name());
        if (volume.made()
                || volume.sizeBytes() != spec.sizeBytes()
                || !volume.datastore().equals(datastore)) {
            throw new Refusal(
                            Refusal.Code.ALREADY_EXISTS,
                            "Another volume is already named '" + spec.name() + "'.",
                            "Delete it first, or choose another name.")
                    .exception();
        }
        return volume;
    }

    /** For a VM that was found after a rewind. The second name is used only if another volume has the first. */
    public void takeUp(VolumeFile file, long sizeBytes, long vm, String host) {
        for (String name : List.of(file.name(), "found-" + file.id())) {
            tables.volumes().add(file.id(), name, owner, file.datastore(), sizeBytes);
        }
        tables.volumes().attach(file.id(), vm);
        tables.volumes().locate(file.id(), file.copy(), host, true);
    }

    public VolumeTable.Volume named(String name) {
        return tables.volumes()
                .lock(name, owner)
                .orElseThrow(() -> new Refusal(
                                Refusal.Code.NOT_FOUND,
                                owner + " has no volume '" + Checks.shortened(name) + "'.",
                                "See drover volume list.")
                        .exception());
    }

    /** It is attached to no VM but the one that is given, and stays so until the transaction ends. */
    public VolumeTable.Volume unattached(String name, @Nullable Long except) {
        VolumeTable.Volume volume = named(name);
        if (volume.vm() != null && !volume.vm().equals(except)) {
            throw new Refusal(
                            Refusal.Code.IN_USE,
                            "The volume '" + name + "' is attached to VM " + volume.vm() + ".",
                            "Detach it with drover vm disk detach.")
                    .exception();
        }
        return volume;
    }

    public static VolumeFile file(VolumeTable.Volume volume) {
        return new VolumeFile(
                volume.id(), volume.name(), volume.datastore(), volume.copy(), home(volume), volume.made());
    }

    public static VolumeView view(VolumeTable.Volume volume) {
        return new VolumeView(
                volume.name(),
                volume.owner(),
                volume.sizeBytes(),
                volume.datastore(),
                home(volume),
                volume.vm() == null ? null : volume.vm().toString());
    }

    private static @Nullable String home(VolumeTable.Volume volume) {
        return volume.made() && volume.datastore().equals(VmSpec.LOCAL) ? volume.host() : null;
    }
}
