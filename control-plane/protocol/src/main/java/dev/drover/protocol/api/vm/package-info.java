/** The API's records for VMs. */
@NullMarked
package dev.drover.protocol.api.vm;

import org.jspecify.annotations.NullMarked;
