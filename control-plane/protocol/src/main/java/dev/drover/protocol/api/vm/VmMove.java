package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;

/** The datastore that a VM's own disks are to be in. */
public record VmMove(String datastore) {
    public VmMove checked() {
        Checks.require(datastore != null, "datastore is missing.", "Name one from drover datastore list.");
        Checks.label("datastore", datastore);
        return this;
    }
}
