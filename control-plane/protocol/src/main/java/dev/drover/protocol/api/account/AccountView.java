package dev.drover.protocol.api.account;

import org.jspecify.annotations.Nullable;

/** An account. Its use is absent while the scheduler does not answer. */
public record AccountView(
        String name, AccountSpec spec, @Nullable AccountUse use) {}
