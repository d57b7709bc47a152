package dev.drover.agent.sanlock;

import dev.drover.protocol.api.lockspace.Geometry;
import java.util.Optional;
import java.util.stream.Stream;

/** sanlock's five geometries. */
enum Layout {
    SMALL_SECTORS(512, 1, 2000),
    ONE(4096, 1, 250),
    TWO(4096, 2, 500),
    FOUR(4096, 4, 1000),
    EIGHT(4096, 8, 2000);

    static final int MIB = 1 << 20;
    private static final int ALIGN_FLAGS = 0xF0;

    final int sectorBytes;
    final int areaBytes;
    final int hosts;

    Layout(int sectorBytes, int mebibytes, int hosts) {
        this.sectorBytes = sectorBytes;
        this.areaBytes = mebibytes * MIB;
        this.hosts = hosts;
    }

    /** @param areaBytes 0 for the usual size */
    static Optional<Layout> of(int sectorBytes, long areaBytes) {
        long size = areaBytes != 0 ? areaBytes : sectorBytes == 512 ? MIB : 8 * MIB;
        return Stream.of(values())
                .filter(layout -> layout.sectorBytes == sectorBytes && layout.areaBytes == size)
                .findFirst();
    }

    /** Old records have no align flag. */
    static Optional<Layout> of(Leader first) {
        return of(first.sectorBytes(), (long) ((first.flags() & ALIGN_FLAGS) >> 4) * MIB);
    }

    int alignFlag() {
        return (areaBytes / MIB) << 4;
    }

    int sectors() {
        return areaBytes / sectorBytes;
    }

    Geometry geometry() {
        return new Geometry(sectorBytes, areaBytes, hosts);
    }
}
