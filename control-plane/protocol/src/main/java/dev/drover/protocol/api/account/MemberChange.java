package dev.drover.protocol.api.account;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.api.Checks;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Members to add to an account, and to take out of it.
 *
 * @param defaultFor users to add, whose default account it becomes
 */
public record MemberChange(
        @Nullable List<String> add,
        @Nullable List<String> remove,
        @Nullable List<String> defaultFor) {
    public MemberChange checked() {
        Stream.of(add, remove, defaultFor).forEach(names -> Checks.texts("A list of members", names));
        return this;
    }

    public AccountSpec applyTo(AccountSpec account) {
        return AccountSpecBuilder.builder(account)
                .members(changed(account.listed(), add))
                .defaultFor(changed(account.defaults(), defaultFor))
                .build();
    }

    private @Nullable List<String> changed(List<String> names, @Nullable List<String> more) {
        Set<String> all = new LinkedHashSet<>(names);
        all.addAll(requireNonNullElse(more, List.of()));
        requireNonNullElse(remove, List.<String>of()).forEach(all::remove);
        return all.isEmpty() ? null : List.copyOf(all);
    }
}
