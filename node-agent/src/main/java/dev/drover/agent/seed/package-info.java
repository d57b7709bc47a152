/** The CDs that tell a guest who it is: cloud-init's NoCloud seed, and OpenNebula's context. */
@NullMarked
package dev.drover.agent.seed;

import org.jspecify.annotations.NullMarked;
