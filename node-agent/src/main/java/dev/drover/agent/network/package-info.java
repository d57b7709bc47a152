/** Guests' ports and their filters, and the bridges, NAT and DHCP that Drover makes for them. */
@NullMarked
package dev.drover.agent.network;

import org.jspecify.annotations.NullMarked;
