/** What this host has, and how it can confine a job. */
@NullMarked
package dev.drover.agent.host;

import org.jspecify.annotations.NullMarked;
