/** The demonstration: real VMs and jobs, and their timeline. */
@NullMarked
package dev.drover.cli.demo;

import org.jspecify.annotations.NullMarked;
