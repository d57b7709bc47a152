package dev.drover.protocol.api.vm;

import dev.drover.protocol.api.Checks;

/** A VM's spec, kept under a name. Other users see it, secrets and all, only if it is {@code shared}. */
public record TemplateSpec(String name, VmSpec spec, boolean shared) {
    public TemplateSpec checked() {
        Checks.require(name != null && spec != null, "name or spec is missing.", "Give both.");
        Checks.displayName("name", name);
        var unused = spec.checked();
        return this;
    }
}
