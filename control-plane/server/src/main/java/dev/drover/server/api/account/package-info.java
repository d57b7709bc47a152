/** The routes of accounts. */
@NullMarked
package dev.drover.server.api.account;

import org.jspecify.annotations.NullMarked;
