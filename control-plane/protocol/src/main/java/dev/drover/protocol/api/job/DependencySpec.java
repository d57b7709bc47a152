package dev.drover.protocol.api.job;

import dev.drover.protocol.api.Checks;

/**
 * A job, or a whole array, that must get somewhere first.
 *
 * @param type {@code after} it has started; {@code afterok}, succeeded; {@code afternotok}, failed or been cancelled; {@code afterany}, ended
 */
public record DependencySpec(String type, String job) {
    void check() {
        Checks.require(
                type != null && job != null,
                "One of dependencies lacks its type or its job.",
                "Give each as {\"type\": \"afterok\", \"job\": \"41\"}.");
        Checks.oneOf("dependencies.type", type, "after", "afterok", "afternotok", "afterany");
        Checks.name(job);
    }

    @Override
    public String toString() {
        return type + ":" + job;
    }
}
