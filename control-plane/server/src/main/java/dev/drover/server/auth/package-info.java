/** Who is calling, and what they may do. */
@NullMarked
package dev.drover.server.auth;

import org.jspecify.annotations.NullMarked;
