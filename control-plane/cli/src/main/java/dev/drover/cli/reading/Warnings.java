package dev.drover.cli.reading;

import dev.drover.protocol.Resources;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a file asks for that will not be quite so, and what it is refused for. */
public final class Warnings {
    private static final int MOST = 100;

    private final Set<Warning> all = new LinkedHashSet<>();
    private final Set<Warning> refusals = new LinkedHashSet<>();

    private final Site site;

    public Warnings() {
        this(Site.UNASKED);
    }

    public Warnings(Site site) {
        this.site = site;
    }

    /** Something that a file says. */
    public interface Subject {
        /** 0 if it is on no one line. */
        int line();

        /** As the file's author knows it. */
        String label();
    }

    record Warning(int line, String text) {}

    /** {@code text} continues a sentence that begins with the subject's label. */
    public void add(Subject subject, String text) {
        if (all.size() < MOST) {
            all.add(new Warning(subject.line(), subject.label() + " " + text));
        } else {
            all.add(new Warning(0, "There are over " + MOST + " warnings. The rest are not shown."));
        }
    }

    public void ignored(Subject subject, String reason) {
        add(subject, "is ignored: " + reason + ".");
    }

    /** Its name as the cluster spells it. If the cluster has none such, the subject is warned of. */
    public Optional<String> resource(Subject subject, String name) {
        return orWarn(
                site.find("resources", name),
                subject,
                "resource",
                () -> ignored(subject, "Drover has not been told of that resource, so it sets none aside"));
    }

    public boolean isResource(String name) {
        return site.find("resources", name).isPresent();
    }

    /** Like {@link #resource}, for a QOS, which is a queue. */
    public @Nullable String qos(Subject subject, String name) {
        return orWarn(
                        site.find("queues", name),
                        subject,
                        "queue",
                        () -> ignored(subject, "there is no queue of that name to take a priority and limits from"))
                .orElse(null);
    }

    /** Such as {@code gpu:a100}, if some host has GPUs of that type. */
    public Optional<String> gpuType(String type) {
        return site.find("resources", Resources.GPU_TYPE + type);
    }

    public boolean hasGpuTypes() {
        return site.names("resources").stream().anyMatch(name -> name.startsWith(Resources.GPU_TYPE));
    }

    private Optional<String> orWarn(Optional<String> found, Subject subject, String noun, Runnable unknown) {
        if (found.isEmpty() && site.equals(Site.UNASKED)) {
            add(
                    subject,
                    "is ignored unless the cluster has a " + noun + " of that name, which a dry run does not ask.");
        } else if (found.isEmpty()) {
            unknown.run();
        }
        return found;
    }

    /** Reads one part of a file. A fault in it is kept, so that the rest is read too and all of them are told at once. */
    public void attempt(Runnable part) {
        try {
            part.run();
        } catch (Fault e) {
            if (e.line() == 0 && refusals.isEmpty()) {
                throw e;
            }
            refuse(e);
        }
    }

    void refuse(Fault fault) {
        if (refusals.size() < MOST) {
            refusals.add(new Warning(fault.line(), String.valueOf(fault.getMessage())));
        }
    }

    public boolean hasRefusals() {
        return !refusals.isEmpty();
    }

    List<Warning> refusalsByLine() {
        return refusals.stream().sorted(Comparator.comparingInt(Warning::line)).toList();
    }

    /** Without their lines. */
    public List<String> texts() {
        return all.stream().map(Warning::text).toList();
    }

    List<Warning> byLine() {
        return all.stream().sorted(Comparator.comparingInt(Warning::line)).toList();
    }
}
