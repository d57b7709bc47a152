package dev.drover.protocol.agent;

import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.vm.CdromSpec;
import dev.drover.protocol.api.vm.DiskSpec;
import dev.drover.protocol.api.vm.NicSpec;
import dev.drover.protocol.api.vm.NicView;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;

/** The part of a {@link Blueprint} that can change under a running guest. */
@RecordBuilder
public record Devices(
        List<DiskSpec> disks,
        List<NicSpec> cards,
        List<CdromSpec> cdroms,
        List<ImageView> images,
        List<NicView> nics,
        List<VolumeFile> volumes,
        List<Firewall> firewalls) {}
