package dev.drover.protocol.api.job;

import dev.drover.protocol.api.Checks;

/**
 * A job, a whole array or one member, that must get somewhere first.
 *
 * @param type {@code after} it has started; {@code afterok}, succeeded; {@code afternotok}, failed or been cancelled; {@code afterany}, ended.
 *     With {@code aftercorr}, each member of this array waits for that array's member of the same index to succeed.
 *     {@code singleton} names no job, and becomes an {@code afterany} for each unfinished job of the same owner and name
 */
public record DependencySpec(String type, String job) {
    public static final String CORRESPONDING = "aftercorr";
    public static final String SINGLETON = "singleton";

    void check() {
        Checks.require(
                type != null && (job != null || type.equals(SINGLETON)),
                "One of dependencies lacks its type or its job.",
                "Give each as {\"type\": \"afterok\", \"job\": \"41\"}.");
        Checks.oneOf("dependencies.type", type, "after", "afterok", "afternotok", "afterany", CORRESPONDING, SINGLETON);
        Checks.name(job);
    }

    @Override
    public String toString() {
        return type + ":" + job;
    }
}
