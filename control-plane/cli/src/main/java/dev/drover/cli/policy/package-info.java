/** Reads an owner's policy from HTCondor configuration. */
@NullMarked
package dev.drover.cli.policy;

import org.jspecify.annotations.NullMarked;
