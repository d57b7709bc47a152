/** {@code drover doctor}. */
@NullMarked
package dev.drover.cli.doctor;

import org.jspecify.annotations.NullMarked;
