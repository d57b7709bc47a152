package dev.drover.protocol.api.account;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The accounts that a user may charge, by name or through a group, and the one that work goes to unless it names another. */
public record UserAccounts(
        String user, List<String> accounts, @Nullable String defaultAccount) {}
