/** Reads HTCondor submit files. */
@NullMarked
package dev.drover.cli.condor;

import org.jspecify.annotations.NullMarked;
