package dev.drover.it.faults;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What clients asked for and what they were told, by each errand's name. A call that failed promised nothing, but may
 * have taken effect.
 *
 * @param acknowledged the id that each was given
 */
public record Told(
        Map<String, Errand> submitted,
        Map<String, String> acknowledged,
        Set<String> cancelAsked,
        Set<String> cancelled) {

    public Told() {
        this(
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                ConcurrentHashMap.newKeySet(),
                ConcurrentHashMap.newKeySet());
    }
}
