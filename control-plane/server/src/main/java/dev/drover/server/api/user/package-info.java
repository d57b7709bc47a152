/** Users, tokens and logins. */
@NullMarked
package dev.drover.server.api.user;

import org.jspecify.annotations.NullMarked;
