package dev.drover.agent.sanlock;

import java.nio.ByteBuffer;

/** A host in one generation, and its clock at some moment. A timestamp of zero means free. */
record Owner(long hostId, long generation, long timestamp) {
    static final Owner NOBODY = new Owner(0, 0, 0);

    static Owner read(ByteBuffer bytes, int at) {
        return new Owner(bytes.getLong(at), bytes.getLong(at + 8), bytes.getLong(at + 16));
    }

    void write(ByteBuffer bytes, int at) {
        bytes.putLong(at, hostId).putLong(at + 8, generation).putLong(at + 16, timestamp);
    }

    boolean free() {
        return timestamp == 0;
    }

    boolean is(long id, long ofGeneration) {
        return hostId == id && generation == ofGeneration;
    }

    Owner at(long time) {
        return new Owner(hostId, generation, time);
    }
}
