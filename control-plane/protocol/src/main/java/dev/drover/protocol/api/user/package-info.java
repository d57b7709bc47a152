/** The API's records for users and tokens. */
@NullMarked
package dev.drover.protocol.api.user;

import org.jspecify.annotations.NullMarked;
