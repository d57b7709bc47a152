/** What VMs are given and hold: images, addresses, volumes and firewalls. */
@NullMarked
package dev.drover.server.inventory;

import org.jspecify.annotations.NullMarked;
