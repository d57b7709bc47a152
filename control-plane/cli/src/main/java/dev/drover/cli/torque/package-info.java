/** Torque's commands, as thin views over the API. */
@NullMarked
package dev.drover.cli.torque;

import org.jspecify.annotations.NullMarked;
