/** Accounts, to which work is charged. */
@NullMarked
package dev.drover.protocol.api.account;

import org.jspecify.annotations.NullMarked;
