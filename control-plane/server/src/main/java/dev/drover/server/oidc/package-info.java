/** Signing in with the site's OpenID Connect provider. */
@NullMarked
package dev.drover.server.oidc;

import org.jspecify.annotations.NullMarked;
