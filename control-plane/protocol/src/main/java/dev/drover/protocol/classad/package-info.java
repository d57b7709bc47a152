/** The ClassAd expression language, in which requirements, rank and policy are written. It does no I/O and reads no clock. */
@NullMarked
package dev.drover.protocol.classad;

import org.jspecify.annotations.NullMarked;
