/** Which policy is for which host or label. */
@NullMarked
package dev.drover.server.policy.assignment;

import org.jspecify.annotations.NullMarked;
