/** Tells people by mail, and a site's programs by a webhook, what has become of jobs, VMs and hosts. */
@NullMarked
package dev.drover.server.notice;

import org.jspecify.annotations.NullMarked;
