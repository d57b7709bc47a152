/** What the readers of other systems' files share: how they refuse, warn and answer. */
@NullMarked
package dev.drover.cli.reading;

import org.jspecify.annotations.NullMarked;
