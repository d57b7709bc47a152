/** Reads OpenNebula's VM templates as Drover's specs. Start at {@link dev.drover.cli.template.Template}. */
@NullMarked
package dev.drover.cli.template;

import org.jspecify.annotations.NullMarked;
