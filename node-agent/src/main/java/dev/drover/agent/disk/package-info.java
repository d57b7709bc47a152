/** VMs' disks, the images behind them, and the datastores that hold both. */
@NullMarked
package dev.drover.agent.disk;

import org.jspecify.annotations.NullMarked;
