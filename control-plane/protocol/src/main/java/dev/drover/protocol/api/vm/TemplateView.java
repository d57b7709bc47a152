package dev.drover.protocol.api.vm;

/** A stored template. Its spec is as it was given, with no defaults filled in. */
public record TemplateView(String name, String owner, boolean shared, VmSpec spec) {}
