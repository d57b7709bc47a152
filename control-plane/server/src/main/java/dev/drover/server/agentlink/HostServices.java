package dev.drover.server.agentlink;

import dev.drover.persistence.Inventory;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * What the links need of the rest of the server.
 *
 * @param hostIsAhead is given the name of a host whose work shows that the database was rewound
 */
public record HostServices(
        Waker waker, Fencer fencer, Inventory inventory, Consumer<String> hostIsAhead, Predicate<String> isAddedUser) {}
