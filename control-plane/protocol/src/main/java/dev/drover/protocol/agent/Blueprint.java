package dev.drover.protocol.agent;

import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.NicView;
import dev.drover.protocol.api.VmSpec;
import java.util.List;

/**
 * All that a host needs to build a VM.
 *
 * @param images those that the spec's disks name
 * @param nics one for each of the spec's, in order
 */
public record Blueprint(VmSpec spec, List<ImageView> images, List<NicView> nics) {}
