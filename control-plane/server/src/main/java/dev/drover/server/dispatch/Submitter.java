package dev.drover.server.dispatch;

import java.util.List;
import java.util.Set;

/**
 * Whose work is being admitted.
 *
 * @param groups their Unix groups, each as {@code @NAME}
 * @param byOperator an operator is asking, for their own work or for another's
 */
public record Submitter(String user, Set<String> groups, boolean byOperator) {
    public boolean isAmong(List<String> entries) {
        return entries.contains(user) || entries.stream().anyMatch(groups::contains);
    }
}
