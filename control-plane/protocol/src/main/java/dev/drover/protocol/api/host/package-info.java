/** The API's records for hosts, their slots, their policies and their invitations. */
@NullMarked
package dev.drover.protocol.api.host;

import org.jspecify.annotations.NullMarked;
