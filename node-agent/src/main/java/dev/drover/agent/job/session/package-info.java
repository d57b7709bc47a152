/** Commands and terminals inside a running job's slot. */
@NullMarked
package dev.drover.agent.job.session;

import org.jspecify.annotations.NullMarked;
