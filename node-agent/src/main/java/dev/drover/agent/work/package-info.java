/** What the agent's other packages share: threads, files, programs, and the interfaces between runners and the link. */
@NullMarked
package dev.drover.agent.work;

import org.jspecify.annotations.NullMarked;
