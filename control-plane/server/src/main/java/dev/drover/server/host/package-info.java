/** A host: its liveness, and the one ledger that its VMs and jobs draw on. */
@NullMarked
package dev.drover.server.host;

import org.jspecify.annotations.NullMarked;
